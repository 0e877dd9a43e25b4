global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [recording.yml, alerts.yml]

# To be told of alerts, name an Alertmanager:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager:9093"]

scrape_configs:
  # The rules and dashboards expect this job's name.
  - job_name: udom
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["server:8000"]
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 8001
