# Prometheus rules for the series of `breaker_runtime::metrics`. They need a scrape at least every 15 s.
groups:
  - name: circuit-breakers
    interval: 10s
    rules:
      # It has no value while there are no calls, which is what lets the alerts clear on an idle service.
      - record: breaker:circuit_breaker_bad_calls:ratio_rate1m
        expr: |
          sum by (job, breaker) (rate(circuit_breaker_calls_total{outcome=~"failure|rejected"}[1m]))
          / (sum by (job, breaker) (rate(circuit_breaker_calls_total[1m])) > 0)

      # The state will not do here, since each probe takes it out of `open`. The share of calls keeps
      # one dead key among thousands, or one instance among many, from paging anyone.
      - alert: CircuitBreakerOutage
        expr: |
          max by (job, breaker) (circuit_breaker_outage_seconds) > 30
          and breaker:circuit_breaker_bad_calls:ratio_rate1m > 0.25
        labels:
          severity: critical
        annotations:
          summary: "The dependency behind {{ $labels.breaker }} has been down for {{ $value | humanizeDuration }}."

      # This covers a breaker that opens and closes all the time, and one at its limit on calls in flight.
      - alert: CircuitBreakerRefusing
        expr: |
          sum by (job, breaker) (rate(circuit_breaker_calls_total{outcome="rejected"}[1m]))
          / sum by (job, breaker) (rate(circuit_breaker_calls_total[1m])) > 0.05
          unless max by (job, breaker) (max_over_time(circuit_breaker_state{state="forced_open"}[90s])) > 0
          unless on (job, breaker) max_over_time(ALERTS{alertname="CircuitBreakerOutage"}[90s])
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.breaker }} is refusing {{ $value | humanizePercentage }} of its calls."

      - alert: CircuitBreakerLeftForced
        expr: max by (job, breaker, state) (circuit_breaker_state{state=~"forced_.*"}) > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.breaker }} has been {{ $labels.state }} for two hours."

      - alert: CircuitBreakerKeysOverflow
        expr: sum by (job, breaker) (increase(circuit_breaker_key_overflows_total[5m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "More keys of {{ $labels.breaker }} are in trouble than it keeps; raise max_keys."
