# The alerts and the dashboard expect job names that start with "headwater-".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: headwater-ingest
    static_configs:
      - targets: ["ingest:9464"]

  - job_name: headwater-query
    authorization:
      credentials_file: token # holds HEADWATER_TOKEN
    static_configs:
      - targets: ["query:8080"]

  # Add the --listen address of each `ingest capture run`.
  - job_name: headwater-capture
    static_configs:
      - targets: []

  # And of each `ingest scan`.
  - job_name: headwater-scan
    static_configs:
      - targets: []
