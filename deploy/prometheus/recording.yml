# One series for each objective, and what the alerts and dashboards share.
groups:
  - name: udom-now
    rules:
      # 1 while each of the four roles has a ready process. With nothing to scrape it is 0, not absent.
      - record: udom:pipeline_up
        expr: (count(max by (role) (udom_ready{role!="server"}) == 1) or vector(0)) == bool 4

      # A ratio of papers is absent while there are none.
      - record: udom:paper_seconds:p95_1h
        expr: histogram_quantile(0.95, sum by (le) (rate(udom_paper_seconds_bucket[1h]))) >= 0

      - record: udom:corrupted_reads:1h
        # The first part sees damage that a process met before its first scrape.
        expr: |
          sum(
            (udom_store_reads_total{result="corrupted"} > 0
              unless last_over_time(udom_store_reads_total{result="corrupted"}[1h] offset 1h))
            or increase(udom_store_reads_total{result="corrupted"}[1h])
          )

      # The second part has the disks of PostgreSQL and NATS, where their machines run node_exporter.
      - record: udom:disk_free:ratio
        expr: |
          udom_home_disk_free_bytes / udom_home_disk_size_bytes
            or node_filesystem_avail_bytes{fstype=~"ext.|xfs|btrfs|zfs"} / node_filesystem_size_bytes

  - name: udom-objectives
    interval: 1m
    rules:
      - record: udom:grade_a:ratio_7d
        expr: sum(increase(udom_grades_total{grade="A"}[7d])) / (sum(increase(udom_grades_total[7d])) > 0)

      - record: udom:graded_papers:7d
        expr: sum(increase(udom_grades_total[7d]))

      - record: udom:availability:ratio_30d
        expr: avg_over_time(udom:pipeline_up[30d])

      - record: udom:sound_reads:ratio_30d
        expr: |
          sum(increase(udom_store_reads_total{result="sound"}[30d]))
            / (sum(increase(udom_store_reads_total[30d])) > 0)
