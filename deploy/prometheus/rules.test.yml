# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [recording.yml, alerts.yml]
evaluation_interval: 1m
group_eval_order: [udom-now, udom-objectives, udom-objective-alerts, udom-machine-alerts]

tests:
  - name: 96% of A's is too few, once there are 50 papers
    interval: 1m
    input_series:
      - {series: 'udom_grades_total{grade="A"}', values: 0+2.4x60}
      - {series: 'udom_grades_total{grade="B"}', values: 0+0.1x60}
    alert_rule_test:
      - {eval_time: 45m, alertname: UdomGradeARateLow}
      - eval_time: 55m
        alertname: UdomGradeARateLow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "96% of the week's papers got an A; the objective is 98%."}

  - name: 99% is enough, across a restart
    interval: 1m
    input_series:
      - {series: 'udom_grades_total{grade="A"}', values: 0+99x20 0+99x40}
      - {series: 'udom_grades_total{grade="B"}', values: 0+1x20 0+1x40}
    alert_rule_test:
      - {eval_time: 55m, alertname: UdomGradeARateLow}
    promql_expr_test:
      - expr: round(udom:grade_a:ratio_7d * 100)
        eval_time: 55m
        exp_samples: [{value: 99}]

  - name: an idle cluster has no ratios, and breaks no objective of papers
    interval: 1m
    input_series:
      - {series: 'udom_grades_total{grade="A"}', values: 0x60}
      - {series: 'udom_paper_seconds_bucket{le="45.0"}', values: 0x60}
      - {series: 'udom_paper_seconds_bucket{le="+Inf"}', values: 0x60}
    promql_expr_test:
      - {expr: "udom:grade_a:ratio_7d or udom:paper_seconds:p95_1h", eval_time: 50m}

  - name: 4% of slow papers is within the objective, and 10% is not
    interval: 1m
    input_series:
      - {series: 'udom_paper_seconds_bucket{le="45.0"}', values: 0+96x20 2010+90x40}
      - {series: 'udom_paper_seconds_bucket{le="60.0"}', values: 0+100x61}
      - {series: 'udom_paper_seconds_bucket{le="+Inf"}', values: 0+100x61}
    alert_rule_test:
      - {eval_time: 20m, alertname: UdomLatencyHigh}
      - eval_time: 55m
        alertname: UdomLatencyHigh
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: One paper in twenty takes 45 s or more.}

  - name: one worker of a role may fail, but not both
    interval: 1m
    input_series:
      - {series: 'udom_ready{role="server"}', values: 1x100}
      - {series: 'udom_ready{role="html"}', values: 1x100}
      - {series: 'udom_ready{role="latex"}', values: 1x100}
      - {series: 'udom_ready{role="fusion"}', values: 1x100}
      - {series: 'udom_ready{role="pdf", instance="a"}', values: 1x4 0x95}
      - {series: 'udom_ready{role="pdf", instance="b"}', values: 1x19 0x9 1x70}
    alert_rule_test:
      - {eval_time: 19m, alertname: UdomPipelineDown}
      - eval_time: 26m
        alertname: UdomPipelineDown
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A role has no ready process, so papers wait."}
      - {eval_time: 31m, alertname: UdomPipelineDown}
      - {eval_time: 75m, alertname: UdomAvailabilityLow}
      - eval_time: 99m
        alertname: UdomAvailabilityLow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The pipeline was up for 90% of 30 days; the objective is 99.5%."}

  - name: silence is an outage
    interval: 1m
    input_series:
      - {series: 'up{job="udom", instance="a"}', values: 0x10}
      - {series: 'up{job="udom", instance="b"}', values: 1x10}
      - {series: 'up{job="other", instance="c"}', values: 0x10}
      - {series: 'udom_metrics_withheld{instance="b"}', values: 1x10}
      - {series: 'udom_metrics_withheld{instance="d"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 6m, alertname: UdomPipelineDown, exp_alerts: *down}
      - eval_time: 6m
        alertname: UdomTargetDown
        exp_alerts:
          - exp_labels: {severity: warning, job: udom, instance: a}
            exp_annotations: {summary: Prometheus cannot scrape a.}
      - eval_time: 6m
        alertname: UdomMetricsWithheld
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "b is scraped without the token, so figures are missing."}

  - name: one bad read is enough
    interval: 1m
    input_series:
      - {series: 'udom_store_reads_total{result="sound"}', values: 0+1x160}
      - {series: 'udom_store_reads_total{result="corrupted"}', values: 0x69 1x90}
    alert_rule_test:
      - {eval_time: 69m, alertname: UdomHashMismatch}
      - eval_time: 70m
        alertname: UdomHashMismatch
        exp_alerts: &damage
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A read of the store found damage.}
      - {eval_time: 135m, alertname: UdomHashMismatch}
    promql_expr_test:
      - expr: round(udom:sound_reads:ratio_30d * 100)
        eval_time: 99m
        exp_samples: [{value: 99}]

  - name: also before the first scrape
    interval: 1m
    input_series:
      - {series: 'udom_store_reads_total{result="corrupted"}', values: 1x5}
    alert_rule_test:
      - {eval_time: 2m, alertname: UdomHashMismatch, exp_alerts: *damage}

  - name: a disk that is low, one that fills fast, and one that is fine
    interval: 1m
    input_series:
      - {series: 'udom_home_disk_free_bytes{instance="low"}', values: 100x30}
      - {series: 'udom_home_disk_size_bytes{instance="low"}', values: 1000x30}
      - {series: 'udom_home_disk_free_bytes{instance="fine"}', values: 300x30}
      - {series: 'udom_home_disk_size_bytes{instance="fine"}', values: 1000x30}
      - {series: 'node_filesystem_avail_bytes{instance="database", fstype="xfs"}', values: 390-3x30}
      - {series: 'node_filesystem_size_bytes{instance="database", fstype="xfs"}', values: 1000x30}
      - {series: 'node_filesystem_avail_bytes{instance="database", fstype="squashfs"}', values: 0x30}
      - {series: 'node_filesystem_size_bytes{instance="database", fstype="squashfs"}', values: 1000x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: UdomDiskLow
        exp_alerts:
          - exp_labels: {severity: warning, instance: low}
            exp_annotations: {summary: A disk of low has 10% free.}
      - eval_time: 20m
        alertname: UdomDiskFilling
        exp_alerts:
          - exp_labels: {severity: critical, instance: database, fstype: xfs}
            exp_annotations: {summary: "A disk of database is nearly full, or will be in four hours."}

  - name: a breaker that opens once, and one that opens again after each trial
    interval: 1m
    input_series:
      - {series: 'udom_breaker_state{kind="host", name="api"}', values: 2 1x20}
      - {series: 'udom_breaker_state{kind="host", name="ar5iv"}', values: 2x3 1 2x7 1 2x7}
    alert_rule_test:
      - eval_time: 18m
        alertname: UdomBreakerOpen
        exp_alerts:
          - exp_labels: {severity: warning, kind: host, name: ar5iv}
            exp_annotations: {summary: The host breaker for ar5iv keeps opening.}
