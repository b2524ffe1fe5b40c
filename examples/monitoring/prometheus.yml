# prometheus --config.file=examples/monitoring/prometheus.yml --web.listen-address=127.0.0.1:9090
rule_files: [alerts.yml]
scrape_configs:
  - job_name: example
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9464"]
