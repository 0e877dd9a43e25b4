# docs/operations.md says what to do on each.
groups:
  - name: udom-objective-alerts
    rules:
      - alert: UdomGradeARateLow
        # Below 50 papers a single B would break the objective.
        expr: udom:grade_a:ratio_7d < 0.98 and udom:graded_papers:7d >= 50
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the week's papers got an A; the objective is 98%."

      - alert: UdomLatencyHigh
        expr: udom:paper_seconds:p95_1h >= 45
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One paper in twenty takes 45 s or more.

      - alert: UdomPipelineDown
        expr: udom:pipeline_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A role has no ready process, so papers wait.

      - alert: UdomAvailabilityLow
        expr: udom:availability:ratio_30d < 0.995
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The pipeline was up for {{ $value | humanizePercentage }} of 30 days; the objective is 99.5%.

      - alert: UdomHashMismatch
        expr: udom:corrupted_reads:1h > 0
        labels: {severity: critical}
        annotations:
          summary: A read of the store found damage.

  - name: udom-machine-alerts
    rules:
      - alert: UdomDiskLow
        expr: udom:disk_free:ratio < 0.15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A disk of {{ $labels.instance }} has {{ $value | humanizePercentage }} free.

      - alert: UdomDiskFilling
        expr: |
          udom:disk_free:ratio < 0.05
            or (udom:disk_free:ratio < 0.4 and predict_linear(udom:disk_free:ratio[1h], 4 * 3600) < 0)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A disk of {{ $labels.instance }} is nearly full, or will be in four hours.

      - alert: UdomTargetDown
        expr: up{job="udom"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}.

      - alert: UdomMetricsWithheld
        expr: udom_metrics_withheld == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is scraped without the token, so figures are missing."

      - alert: UdomBreakerOpen
        # Half open is left out: a breaker stays so for as long as no paper tries it.
        expr: max by (kind, name) (max_over_time(udom_breaker_state[5m])) == 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.kind }} breaker for {{ $labels.name }} keeps opening.
