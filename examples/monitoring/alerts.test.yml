# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 10s
tests:
  - name: An outage from minute 1 to minute 6 fires one alert, which clears with it.
    interval: 10s
    input_series:
      - series: 'circuit_breaker_outage_seconds{job="shop",breaker="payments"}'
        values: 0x6 10+10x29 0x30
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="success"}'
        values: 0+100x6 600x29 700+100x30
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="rejected"}'
        values: 0x6 100+100x29 3000x30
    alert_rule_test:
      - { eval_time: 1m30s, alertname: CircuitBreakerOutage }
      - eval_time: 1m40s
        alertname: CircuitBreakerOutage
        exp_alerts:
          - exp_labels: { job: shop, breaker: payments, severity: critical }
            exp_annotations: { summary: "The dependency behind payments has been down for 40s." }
      - { eval_time: 5m, alertname: CircuitBreakerRefusing }
      - { eval_time: 6m10s, alertname: CircuitBreakerOutage }
      - { eval_time: 6m30s, alertname: CircuitBreakerRefusing }

  - name: When the calls stop, the breaker stays half-open, and the alert clears all the same.
    interval: 10s
    input_series:
      - series: 'circuit_breaker_outage_seconds{job="shop",breaker="payments"}'
        values: 0+10x60
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="rejected"}'
        values: 0+100x12 1200x48
    alert_rule_test:
      - eval_time: 2m
        alertname: CircuitBreakerOutage
        exp_alerts:
          - exp_labels: { job: shop, breaker: payments, severity: critical }
            exp_annotations: { summary: "The dependency behind payments has been down for 2m 0s." }
      - { eval_time: 3m, alertname: CircuitBreakerOutage }

  - name: One dead key among many is no outage.
    interval: 10s
    input_series:
      - series: 'circuit_breaker_outage_seconds{job="shop",breaker="payments"}'
        values: 0+10x60
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="success"}'
        values: 0+1000x60
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="rejected"}'
        values: 0+1x60
    alert_rule_test:
      - { eval_time: 10m, alertname: CircuitBreakerOutage }
      - { eval_time: 10m, alertname: CircuitBreakerRefusing }

  - name: Short outages that keep coming back are a warning.
    interval: 10s
    input_series:
      - series: 'circuit_breaker_outage_seconds{job="shop",breaker="payments"}'
        values: 2x60
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="success"}'
        values: 0+80x60
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="rejected"}'
        values: 0+20x60
    alert_rule_test:
      - { eval_time: 5m, alertname: CircuitBreakerOutage }
      - eval_time: 5m
        alertname: CircuitBreakerRefusing
        exp_alerts:
          - exp_labels: { job: shop, breaker: payments, severity: warning }
            exp_annotations: { summary: "payments is refusing 20% of its calls." }

  - name: A force is quiet until it seems forgotten.
    interval: 10s
    input_series:
      - series: 'circuit_breaker_state{job="shop",breaker="payments",state="forced_open"}'
        values: 1x800
      - series: 'circuit_breaker_calls_total{job="shop",breaker="payments",outcome="rejected"}'
        values: 0+100x800
    alert_rule_test:
      - { eval_time: 1h, alertname: CircuitBreakerRefusing }
      - { eval_time: 1h, alertname: CircuitBreakerLeftForced }
      - eval_time: 2h1m
        alertname: CircuitBreakerLeftForced
        exp_alerts:
          - exp_labels: { job: shop, breaker: payments, severity: warning, state: forced_open }
            exp_annotations: { summary: "payments has been forced_open for two hours." }

  - name: Keys that overflow are a warning.
    interval: 10s
    input_series:
      - series: 'circuit_breaker_key_overflows_total{job="shop",breaker="payments"}'
        values: 0x6 5x60
    alert_rule_test:
      - eval_time: 2m
        alertname: CircuitBreakerKeysOverflow
        exp_alerts:
          - exp_labels: { job: shop, breaker: payments, severity: warning }
            exp_annotations: { summary: "More keys of payments are in trouble than it keeps; raise max_keys." }
      - { eval_time: 8m, alertname: CircuitBreakerKeysOverflow }
