# For `promtool test rules`. In each case the alert fires in the namespace "ill" and not in "well".
rule_files: [alerts.yaml]
tests:
  - name: Every replica is down, and not just one
    interval: 1m
    input_series:
      - series: up{namespace="ill", job="trueloom-gate", pod="a"}
        values: 0x60
      - series: up{namespace="ill", job="trueloom-gate", pod="b"}
        values: 0x60
      - series: up{namespace="well", job="trueloom-gate", pod="a"}
        values: 0x60
      - series: up{namespace="well", job="trueloom-gate", pod="b"}
        values: 1x60
    alert_rule_test:
      - alertname: TrueloomDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill, job: trueloom-gate}
            exp_annotations:
              summary: No replica answers Prometheus.
              runbook: docs/runbook.md#trueloomdown

  - name: Nothing is scraped at all
    interval: 1m
    input_series: []
    alert_rule_test:
      - alertname: TrueloomDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica answers Prometheus.
              runbook: docs/runbook.md#trueloomdown

  - name: The database stays away, and does not just blink
    interval: 1m
    input_series:
      - series: trueloom_database_up{namespace="ill", schema="retry"}
        values: 1 1 0x60
      - series: trueloom_database_up{namespace="well", schema="retry"}
        values: 1 1 1 1 1 0 1x60
    alert_rule_test:
      - alertname: TrueloomDatabaseUnreachable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill, schema: retry}
            exp_annotations:
              summary: A replica cannot reach PostgreSQL.
              runbook: docs/runbook.md#trueloomdatabaseunreachable

  - name: The server's faults count, and the caller's do not
    interval: 1m
    input_series:
      - series: grpc_server_handled_total{namespace="ill", job="trueloom-retry", grpc_service="retry", grpc_code="OK"}
        values: 0+100x60
      - series: grpc_server_handled_total{namespace="ill", job="trueloom-retry", grpc_service="retry", grpc_code="Internal"}
        values: 0+5x60
      - series: grpc_server_handled_total{namespace="well", job="trueloom-retry", grpc_service="retry", grpc_code="OK"}
        values: 0+100x60
      - series: grpc_server_handled_total{namespace="well", job="trueloom-retry", grpc_service="retry", grpc_code="Internal"}
        values: 0+1x60
      - series: grpc_server_handled_total{namespace="well", job="trueloom-retry", grpc_service="retry", grpc_code="NotFound"}
        values: 0+50x60
    alert_rule_test:
      - alertname: TrueloomServerErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill, grpc_service: retry}
            exp_annotations:
              summary: Over 2% of calls fail through the server's fault.
              runbook: docs/runbook.md#trueloomservererrors

  - name: Shedding goes on, and is not one burst
    interval: 1m
    input_series:
      - series: grpc_server_handled_total{namespace="ill", job="trueloom-retry", grpc_service="retry", grpc_code="ResourceExhausted"}
        values: 0+1x60
      - series: grpc_server_handled_total{namespace="well", job="trueloom-retry", grpc_service="retry", grpc_code="ResourceExhausted"}
        values: 0x15 500x45
    alert_rule_test:
      - alertname: TrueloomShedding
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, grpc_service: retry}
            exp_annotations:
              summary: Calls are being turned away for lack of room.
              runbook: docs/runbook.md#trueloomshedding

  - name: Turns are slow, and not imports
    interval: 1m
    input_series:
      - series: grpc_server_handling_seconds_bucket{namespace="ill", job="trueloom-tailor", grpc_method="FitTurn", le="1.0"}
        values: 0+80x60
      - series: grpc_server_handling_seconds_bucket{namespace="ill", job="trueloom-tailor", grpc_method="FitTurn", le="2.5"}
        values: 0+100x60
      - series: grpc_server_handling_seconds_bucket{namespace="ill", job="trueloom-tailor", grpc_method="FitTurn", le="+Inf"}
        values: 0+100x60
      - series: grpc_server_handling_seconds_bucket{namespace="well", job="trueloom-tailor", grpc_method="FitTurn", le="1.0"}
        values: 0+99x60
      - series: grpc_server_handling_seconds_bucket{namespace="well", job="trueloom-tailor", grpc_method="FitTurn", le="2.5"}
        values: 0+100x60
      - series: grpc_server_handling_seconds_bucket{namespace="well", job="trueloom-tailor", grpc_method="FitTurn", le="+Inf"}
        values: 0+100x60
      - series: grpc_server_handling_seconds_bucket{namespace="well", job="trueloom-tailor", grpc_method="ImportTools", le="10.0"}
        values: 0+1x60
      - series: grpc_server_handling_seconds_bucket{namespace="well", job="trueloom-tailor", grpc_method="ImportTools", le="+Inf"}
        values: 0+1x60
    alert_rule_test:
      - alertname: TrueloomSlowTurns
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, grpc_method: FitTurn}
            exp_annotations:
              summary: A call that comes before the first token takes over a second at p95.
              runbook: docs/runbook.md#trueloomslowturns

  - name: A pool is nearly full
    interval: 1m
    input_series:
      - series: trueloom_database_pool_in_use{namespace="ill", schema="recall"}
        values: 9x60
      - series: trueloom_database_pool_size{namespace="ill", schema="recall"}
        values: 10x60
      - series: trueloom_database_pool_in_use{namespace="well", schema="recall"}
        values: 7x60
      - series: trueloom_database_pool_size{namespace="well", schema="recall"}
        values: 10x60
    alert_rule_test:
      - alertname: TrueloomPoolSaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, schema: recall}
            exp_annotations:
              summary: A replica's database pool is over 80% full.
              runbook: docs/runbook.md#trueloompoolsaturated

  - name: The keys file stays broken
    interval: 1m
    input_series:
      - series: trueloom_keys_stale{namespace="ill", job="trueloom-gate"}
        values: 1x60
      - series: trueloom_keys_stale{namespace="well", job="trueloom-gate"}
        values: 1 1 0x60
    alert_rule_test:
      - alertname: TrueloomKeysStale
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, job: trueloom-gate}
            exp_annotations:
              summary: The keys file is broken, so a revoked key may still work.
              runbook: docs/runbook.md#trueloomkeysstale

  - name: The embedder fails, and is not skipped for privacy
    interval: 1m
    input_series:
      - series: trueloom_recall_degraded_searches_total{namespace="ill", job="trueloom-recall", reason="embedder_unavailable"}
        values: 0+1x60
      - series: trueloom_tailor_degraded_turns_total{namespace="well", job="trueloom-tailor", reason="embedder_private"}
        values: 0+1x60
    alert_rule_test:
      - alertname: TrueloomEmbedderUnavailable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, job: trueloom-recall}
            exp_annotations:
              summary: Search is matching by words alone.
              runbook: docs/runbook.md#trueloomembedderunavailable

  - name: Indexes are evicted all the time
    interval: 1m
    input_series:
      - series: trueloom_recall_index_evictions_total{namespace="ill"}
        values: 0+120x60
      - series: trueloom_recall_index_evictions_total{namespace="well"}
        values: 0+10x60
    alert_rule_test:
      - alertname: TrueloomRecallIndexThrashing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations:
              summary: Recall drops and reloads more than one search index a second.
              runbook: docs/runbook.md#trueloomrecallindexthrashing

  - name: Many reports fail
    interval: 1m
    input_series:
      - series: trueloom_gate_report_failures_total{namespace="ill"}
        values: 0+10x60
      - series: trueloom_gate_verdicts_total{namespace="ill"}
        values: 0+100x60
      - series: trueloom_gate_report_failures_total{namespace="well"}
        values: 0+1x60
      - series: trueloom_gate_verdicts_total{namespace="well"}
        values: 0+100x60
    alert_rule_test:
      - alertname: TrueloomGateCannotReport
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill}
            exp_annotations:
              summary: Over 5% of replies get no retry decision, so bad ones reach users.
              runbook: docs/runbook.md#trueloomgatecannotreport

  - name: A check fails once; another language is no failure
    interval: 1m
    input_series:
      - series: trueloom_gate_unchecked_total{namespace="ill", reason="check_failed"}
        values: 0x5 1x55
      - series: trueloom_gate_unchecked_total{namespace="well", reason="language"}
        values: 0+9x60
    alert_rule_test:
      - alertname: TrueloomCheckFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations:
              summary: A check raised an error, and a reply went without it.
              runbook: docs/runbook.md#trueloomcheckfailing

  - name: A rules file stays broken, and is not just half written
    interval: 1m
    input_series:
      - series: trueloom_gate_tuning_stale{namespace="ill", file="rules"}
        values: 0 0 1x60
      - series: trueloom_gate_tuning_stale{namespace="well", file="rules"}
        values: 0 0 0 0 0 1 0x60
    alert_rule_test:
      - alertname: TrueloomGateTuningStale
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, file: rules}
            exp_annotations:
              summary: The gate's rules file or detector is broken, so the last good one is in use.
              runbook: docs/runbook.md#trueloomgatetuningstale

  - name: Users see caught faults, and not because the gate is in shadow
    interval: 1m
    input_series:
      - series: trueloom_gate_faults_shown_total{namespace="ill", reason="side_effects"}
        values: 0+5x60
      - series: trueloom_gate_verdicts_total{namespace="ill"}
        values: 0+100x60
      - series: trueloom_gate_faults_shown_total{namespace="well", reason="shadow"}
        values: 0+20x60
      - series: trueloom_gate_faults_shown_total{namespace="well", reason="capped"}
        values: 0+1x60
      - series: trueloom_gate_verdicts_total{namespace="well"}
        values: 0+100x60
    alert_rule_test:
      - alertname: TrueloomFaultsShown
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, reason: side_effects}
            exp_annotations:
              summary: In over 3% of replies, users see a fault that the gate caught.
              runbook: docs/runbook.md#trueloomfaultsshown

  - name: Many replies go unchecked, and not a few
    interval: 1m
    input_series:
      - series: trueloom_gate_unchecked_total{namespace="ill", reason="language"}
        values: 0+20x60
      - series: trueloom_gate_verdicts_total{namespace="ill"}
        values: 0+100x60
      - series: trueloom_gate_unchecked_total{namespace="well", reason="language"}
        values: 0+5x60
      - series: trueloom_gate_verdicts_total{namespace="well"}
        values: 0+100x60
    alert_rule_test:
      - alertname: TrueloomRepliesUnchecked
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, reason: language}
            exp_annotations:
              summary: Over 10% of replies are not checked in full.
              runbook: docs/runbook.md#trueloomrepliesunchecked

  - name: A check faults many replies, and does not only record them
    interval: 1m
    input_series:
      - series: trueloom_gate_findings_total{namespace="ill", slug="narration", policy="retry"}
        values: 0+20x60
      - series: trueloom_gate_verdicts_total{namespace="ill"}
        values: 0+100x60
      - series: trueloom_gate_findings_total{namespace="well", slug="narration", policy="retry"}
        values: 0+5x60
      - series: trueloom_gate_findings_total{namespace="well", slug="narration", policy="record"}
        values: 0+50x60
      - series: trueloom_gate_verdicts_total{namespace="well"}
        values: 0+100x60
    alert_rule_test:
      - alertname: TrueloomFaultRateHigh
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, slug: narration}
            exp_annotations:
              summary: One check faults over 15% of replies.
              runbook: docs/runbook.md#trueloomfaultratehigh

  - name: A model ignores the sentinel often, and not in a handful of replies
    interval: 1m
    input_series:
      - series: trueloom_gate_sentinel_total{namespace="ill", model="small", followed="false"}
        values: 0+5x60
      - series: trueloom_gate_sentinel_total{namespace="ill", model="small", followed="true"}
        values: 0+5x60
      - series: trueloom_gate_sentinel_total{namespace="well", model="small", followed="false"}
        values: 0x20 3x40
    alert_rule_test:
      - alertname: TrueloomSentinelIgnored
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, model: small}
            exp_annotations:
              summary: Over 30% of a model's replies have no shape marker.
              runbook: docs/runbook.md#trueloomsentinelignored

  - name: A ticket waits, and is not claimed after a while
    interval: 1m
    input_series:
      - series: trueloom_retry_queue_age_seconds{namespace="ill"}
        values: 0+60x5
      - series: trueloom_retry_queue_age_seconds{namespace="well"}
        values: 0 0 0 0 60 120
    alert_rule_test:
      - alertname: TrueloomRetryQueueStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations:
              summary: A ticket has waited over 90 seconds for a worker.
              runbook: docs/runbook.md#trueloomretryqueuestuck

  - name: Tickets expire, and are not just superseded
    interval: 1m
    input_series:
      - series: trueloom_retry_tickets_ended_total{namespace="ill", state="completed"}
        values: 0+2x60
      - series: trueloom_retry_tickets_ended_total{namespace="ill", state="expired"}
        values: 0+1x60
      - series: trueloom_retry_tickets_ended_total{namespace="well", state="completed"}
        values: 0+2x60
      - series: trueloom_retry_tickets_ended_total{namespace="well", state="superseded"}
        values: 0+5x60
    alert_rule_test:
      - alertname: TrueloomRetriesUnanswered
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill}
            exp_annotations:
              summary: Over 20% of the retries that were granted get no answer.
              runbook: docs/runbook.md#trueloomretriesunanswered

  - name: The proxy goes without a gate, and not just without a sermon
    interval: 1m
    input_series:
      - series: trueloom_proxy_replies_total{namespace="ill"}
        values: 0+100x20
      - series: trueloom_proxy_skipped_total{namespace="ill", part="gate"}
        values: 0+5x20
      - series: trueloom_proxy_replies_total{namespace="well"}
        values: 0+100x20
      - series: trueloom_proxy_skipped_total{namespace="well", part="fit"}
        values: 0+50x20
    alert_rule_test:
      - alertname: TrueloomProxyFailsOpen
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill}
            exp_annotations:
              summary: Over 2% of the proxy's replies reach no gate.
              runbook: docs/runbook.md#trueloomproxyfailsopen
