# A Prometheus rule file. It expects jobs whose names start with "trueloom".
# Each alert has an entry in docs/runbook.md, and a case in alerts.test.yaml.
groups:
  - name: trueloom-service
    rules:
      - alert: TrueloomDown
        expr: |
          max by (namespace, job) (up{job=~"trueloom.*"}) == 0
            or absent(up{job=~"trueloom.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica answers Prometheus.
          runbook: docs/runbook.md#trueloomdown

      - alert: TrueloomDatabaseUnreachable
        expr: min by (namespace, schema) (trueloom_database_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica cannot reach PostgreSQL.
          runbook: docs/runbook.md#trueloomdatabaseunreachable

      - alert: TrueloomServerErrors
        expr: |
          sum by (namespace, grpc_service) (rate(grpc_server_handled_total{job=~"trueloom.*", grpc_code=~"Internal|Unavailable"}[5m]))
            / sum by (namespace, grpc_service) (rate(grpc_server_handled_total{job=~"trueloom.*"}[5m]))
            > 0.02
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 2% of calls fail through the server's fault.
          runbook: docs/runbook.md#trueloomservererrors

      - alert: TrueloomShedding
        expr: |
          sum by (namespace, grpc_service) (rate(grpc_server_handled_total{job=~"trueloom.*", grpc_code="ResourceExhausted"}[5m]))
            > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls are being turned away for lack of room.
          runbook: docs/runbook.md#trueloomshedding

      - alert: TrueloomSlowTurns
        expr: |
          histogram_quantile(0.95, sum by (namespace, grpc_method, le) (
            rate(grpc_server_handling_seconds_bucket{job=~"trueloom.*", grpc_method=~"RouteTurn|FitTurn|SearchNotes|ComposeContext"}[5m])
          )) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A call that comes before the first token takes over a second at p95.
          runbook: docs/runbook.md#trueloomslowturns

      - alert: TrueloomPoolSaturated
        expr: |
          max by (namespace, schema) (avg_over_time(trueloom_database_pool_in_use[5m]) / trueloom_database_pool_size)
            > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica's database pool is over 80% full.
          runbook: docs/runbook.md#trueloompoolsaturated

      - alert: TrueloomKeysStale
        expr: max by (namespace, job) (trueloom_keys_stale) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The keys file is broken, so a revoked key may still work.
          runbook: docs/runbook.md#trueloomkeysstale

      - alert: TrueloomEmbedderUnavailable
        expr: |
          sum by (namespace, job) (rate(trueloom_tailor_degraded_turns_total{reason="embedder_unavailable"}[5m])) > 0
            or sum by (namespace, job) (rate(trueloom_recall_degraded_searches_total{reason="embedder_unavailable"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Search is matching by words alone.
          runbook: docs/runbook.md#trueloomembedderunavailable

      - alert: TrueloomRecallIndexThrashing
        expr: sum by (namespace) (rate(trueloom_recall_index_evictions_total[5m])) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Recall drops and reloads more than one search index a second.
          runbook: docs/runbook.md#trueloomrecallindexthrashing

  - name: trueloom-replies
    rules:
      - alert: TrueloomGateCannotReport
        expr: |
          sum by (namespace) (rate(trueloom_gate_report_failures_total[5m]))
            / sum by (namespace) (rate(trueloom_gate_verdicts_total[5m]))
            > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of replies get no retry decision, so bad ones reach users.
          runbook: docs/runbook.md#trueloomgatecannotreport

      - alert: TrueloomCheckFailing
        expr: sum by (namespace) (increase(trueloom_gate_unchecked_total{reason="check_failed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A check raised an error, and a reply went without it.
          runbook: docs/runbook.md#trueloomcheckfailing

      - alert: TrueloomGateTuningStale
        expr: max by (namespace, file) (trueloom_gate_tuning_stale) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The gate's rules file or detector is broken, so the last good one is in use.
          runbook: docs/runbook.md#trueloomgatetuningstale

      # Each share below also needs a count, so that a few replies on a quiet night wake nobody.
      - alert: TrueloomFaultsShown
        expr: |
          (sum by (namespace, reason) (increase(trueloom_gate_faults_shown_total{reason!="shadow"}[30m])) >= 10)
            / on (namespace) group_left sum by (namespace) (increase(trueloom_gate_verdicts_total[30m]))
            > 0.03
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: In over 3% of replies, users see a fault that the gate caught.
          runbook: docs/runbook.md#trueloomfaultsshown

      - alert: TrueloomRepliesUnchecked
        expr: |
          (sum by (namespace, reason) (increase(trueloom_gate_unchecked_total[30m])) >= 20)
            / on (namespace) group_left sum by (namespace) (increase(trueloom_gate_verdicts_total[30m]))
            > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of replies are not checked in full.
          runbook: docs/runbook.md#trueloomrepliesunchecked

      - alert: TrueloomFaultRateHigh
        expr: |
          (sum by (namespace, slug) (increase(trueloom_gate_findings_total{policy="retry"}[30m])) >= 20)
            / on (namespace) group_left sum by (namespace) (increase(trueloom_gate_verdicts_total[30m]))
            > 0.15
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One check faults over 15% of replies.
          runbook: docs/runbook.md#trueloomfaultratehigh

      - alert: TrueloomSentinelIgnored
        expr: |
          (sum by (namespace, model) (increase(trueloom_gate_sentinel_total{followed="false"}[30m])) >= 20)
            / sum by (namespace, model) (increase(trueloom_gate_sentinel_total[30m]))
            > 0.3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 30% of a model's replies have no shape marker.
          runbook: docs/runbook.md#trueloomsentinelignored

      - alert: TrueloomRetryQueueStuck
        expr: max by (namespace) (trueloom_retry_queue_age_seconds) > 90
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A ticket has waited over 90 seconds for a worker.
          runbook: docs/runbook.md#trueloomretryqueuestuck

      - alert: TrueloomRetriesUnanswered
        expr: |
          (sum by (namespace) (increase(trueloom_retry_tickets_ended_total{state=~"expired|failed"}[30m])) >= 5)
            / sum by (namespace) (increase(trueloom_retry_tickets_ended_total[30m]))
            > 0.2
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 20% of the retries that were granted get no answer.
          runbook: docs/runbook.md#trueloomretriesunanswered

      - alert: TrueloomProxyFailsOpen
        expr: |
          sum by (namespace) (rate(trueloom_proxy_skipped_total{part="gate"}[5m]))
            / sum by (namespace) (rate(trueloom_proxy_replies_total[5m]))
            > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 2% of the proxy's replies reach no gate.
          runbook: docs/runbook.md#trueloomproxyfailsopen
