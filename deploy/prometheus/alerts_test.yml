# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: HeadwaterNoConsumer
    interval: 1m
    input_series:
      - { series: 'headwater_ready{job="headwater-ingest", instance="a"}', values: 1x10 stale }
    alert_rule_test:
      - { alertname: HeadwaterNoConsumer, eval_time: 10m }
      - { alertname: HeadwaterNoConsumer, eval_time: 14m }
      - alertname: HeadwaterNoConsumer
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No consumer is running, so no lineage is stored." }

  - name: HeadwaterTargetDown
    interval: 1m
    input_series:
      - { series: 'up{job="headwater-query", instance="a"}', values: 1 0 0 1 1 0x10 }
      - { series: 'up{job="other", instance="b"}', values: 0x15 }
    alert_rule_test:
      - { alertname: HeadwaterTargetDown, eval_time: 7m }
      - alertname: HeadwaterTargetDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-query, instance: a }
            exp_annotations: { summary: "a does not answer Prometheus." }

  - name: HeadwaterConsumerNotReady
    interval: 1m
    input_series:
      - { series: 'headwater_ready{job="headwater-ingest", instance="a"}', values: 1 0 0 1 1 0x10 }
    alert_rule_test:
      - { alertname: HeadwaterConsumerNotReady, eval_time: 7m }
      - alertname: HeadwaterConsumerNotReady
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-ingest, instance: a }
            exp_annotations: { summary: "a cannot use the database or Kafka." }

  - name: HeadwaterStalled
    interval: 1m
    input_series:
      - { series: 'headwater_lag_records{job="headwater-ingest", instance="a", partition="0"}', values: 0x15 40x30 }
      - { series: 'headwater_lag_records{job="headwater-ingest", instance="a", partition="1"}', values: 0x46 }
      - { series: 'headwater_last_commit_timestamp_seconds{job="headwater-ingest", instance="a"}', values: 0x15 960+60x14 1800x15 }
    alert_rule_test:
      - { alertname: HeadwaterStalled, eval_time: 15m }
      - { alertname: HeadwaterStalled, eval_time: 30m }
      - alertname: HeadwaterStalled
        eval_time: 42m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-ingest, instance: a }
            exp_annotations: { summary: "a has records waiting and commits nothing." }

  - name: HeadwaterStalled with a further label on the target
    interval: 1m
    input_series:
      - { series: 'headwater_lag_records{job="headwater-ingest", instance="a", zone="z", partition="0"}', values: 40x45 }
      - { series: 'headwater_last_commit_timestamp_seconds{job="headwater-ingest", instance="a", zone="z"}', values: 0+60x29 1800x15 }
    alert_rule_test:
      - { alertname: HeadwaterStalled, eval_time: 30m }
      - alertname: HeadwaterStalled
        eval_time: 42m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-ingest, instance: a }
            exp_annotations: { summary: "a has records waiting and commits nothing." }

  - name: HeadwaterLineageStale
    interval: 1m
    input_series:
      - { series: 'headwater_freshness_seconds_bucket{job="headwater-ingest", instance="a", le="300"}', values: 0+100x20 2000x30 }
      - { series: 'headwater_freshness_seconds_bucket{job="headwater-ingest", instance="a", le="900"}', values: 0+100x51 }
      - { series: 'headwater_freshness_seconds_bucket{job="headwater-ingest", instance="a", le="+Inf"}', values: 0+100x51 }
    alert_rule_test:
      - { alertname: HeadwaterLineageStale, eval_time: 20m }
      - { alertname: HeadwaterLineageStale, eval_time: 30m }
      - alertname: HeadwaterLineageStale
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Events wait more than 5 minutes to be stored." }

  - name: HeadwaterRecordsLost
    interval: 1m
    input_series:
      - { series: 'headwater_dead_letters_total{job="headwater-ingest", instance="a", reason="lost"}', values: 0x5 1x80 }
      - { series: 'headwater_dead_letters_total{job="headwater-ingest", instance="a", reason="invalid"}', values: 0+1x80 }
    alert_rule_test:
      - { alertname: HeadwaterRecordsLost, eval_time: 5m }
      - { alertname: HeadwaterRecordsLost, eval_time: 75m }
      - alertname: HeadwaterRecordsLost
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-ingest, instance: a, reason: lost }
            exp_annotations: { summary: "Kafka deleted records before they were read." }

  - name: HeadwaterDeadLetters
    interval: 1m
    input_series:
      - { series: 'headwater_dead_letters_total{job="headwater-ingest", instance="a", reason="invalid"}', values: 0x5 3x80 }
      - { series: 'headwater_dead_letters_total{job="headwater-ingest", instance="a", reason="lost"}', values: 0+1x80 }
    alert_rule_test:
      - { alertname: HeadwaterDeadLetters, eval_time: 5m }
      - { alertname: HeadwaterDeadLetters, eval_time: 75m }
      - alertname: HeadwaterDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, reason: invalid }
            exp_annotations: { summary: "Records were set aside as invalid." }

  - name: HeadwaterPositionReset
    interval: 1m
    input_series:
      - { series: 'headwater_position_resets_total{job="headwater-ingest", instance="a", reason="topic_recreated"}', values: 0x5 1x80 }
    alert_rule_test:
      - { alertname: HeadwaterPositionReset, eval_time: 5m }
      - { alertname: HeadwaterPositionReset, eval_time: 75m }
      - alertname: HeadwaterPositionReset
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, reason: topic_recreated }
            exp_annotations: { summary: "Reading went back to an earlier offset: topic_recreated." }

  - name: HeadwaterSourceSilent
    interval: 1m
    input_series:
      - { series: 'headwater_sources{job="headwater-ingest", instance="a", state="silent"}', values: 0x9 1x10 }
      - { series: 'headwater_sources{job="headwater-ingest", instance="a", state="alive"}', values: 2x9 1x10 }
    alert_rule_test:
      - { alertname: HeadwaterSourceSilent, eval_time: 9m }
      - { alertname: HeadwaterSourceSilent, eval_time: 13m }
      - alertname: HeadwaterSourceSilent
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "A source has stopped sending heartbeats." }

  - name: HeadwaterCollectionFailing
    interval: 1m
    input_series:
      - { series: 'headwater_collection_runs_total{job="headwater-ingest", instance="a", outcome="error"}', values: 0x59 1x59 2x59 3x300 }
      - { series: 'headwater_collection_runs_total{job="headwater-ingest", instance="a", outcome="ok"}', values: 0x29 1x450 }
    alert_rule_test:
      - { alertname: HeadwaterCollectionFailing, eval_time: 5h }
      - alertname: HeadwaterCollectionFailing
        eval_time: 7h
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Garbage collection keeps failing." }

  - name: HeadwaterQueryErrors
    interval: 1m
    input_series:
      - { series: 'headwater_query_requests_total{job="headwater-query", instance="a", code="200"}', values: 0+100x41 }
      - { series: 'headwater_query_requests_total{job="headwater-query", instance="a", code="404"}', values: 0+50x41 }
      - { series: 'headwater_query_requests_total{job="headwater-query", instance="a", code="503"}', values: 0+1x20 40+20x20 }
    alert_rule_test:
      - { alertname: HeadwaterQueryErrors, eval_time: 20m }
      - { alertname: HeadwaterQueryErrors, eval_time: 28m }
      - alertname: HeadwaterQueryErrors
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "More than 5% of API requests fail." }

  - name: HeadwaterQuerySlow
    interval: 1m
    input_series:
      - { series: 'headwater_query_duration_seconds_bucket{job="headwater-query", instance="a", route="trace", le="2.5"}', values: 0+10x20 200x30 }
      - { series: 'headwater_query_duration_seconds_bucket{job="headwater-query", instance="a", route="trace", le="5"}', values: 0+10x51 }
      - { series: 'headwater_query_duration_seconds_bucket{job="headwater-query", instance="a", route="trace", le="+Inf"}', values: 0+10x51 }
    alert_rule_test:
      - { alertname: HeadwaterQuerySlow, eval_time: 20m }
      - { alertname: HeadwaterQuerySlow, eval_time: 30m }
      - alertname: HeadwaterQuerySlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warning, route: trace }
            exp_annotations: { summary: "Requests for trace take more than 2.5 seconds." }

  - name: HeadwaterCaptureSourceDown
    interval: 1m
    input_series:
      - { series: 'headwater_capture_source_up{job="headwater-capture", instance="a"}', values: 1 0 0 1 1 0x10 }
    alert_rule_test:
      - { alertname: HeadwaterCaptureSourceDown, eval_time: 7m }
      - alertname: HeadwaterCaptureSourceDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-capture, instance: a }
            exp_annotations: { summary: "a cannot read its source database." }

  - name: HeadwaterCaptureBehind
    interval: 1m
    input_series:
      - { series: 'headwater_capture_lag_seconds{job="headwater-capture", instance="a"}', values: 0+30x45 }
    alert_rule_test:
      - { alertname: HeadwaterCaptureBehind, eval_time: 30m }
      - alertname: HeadwaterCaptureBehind
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-capture, instance: a }
            exp_annotations: { summary: "a is more than 10 minutes behind its source's log." }

  # Kafka is down from the 30th minute. Capture then reads no further, whatever its lag in seconds says.
  - name: HeadwaterCaptureBehind while Kafka is down
    interval: 1m
    input_series:
      - { series: 'headwater_capture_lag_seconds{job="headwater-capture", instance="a"}', values: 1x60 }
      - { series: 'headwater_capture_lag_bytes{job="headwater-capture", instance="a"}', values: 500x60 }
      - { series: 'headwater_capture_read_bytes_total{job="headwater-capture", instance="a"}', values: 0+100x30 3000x30 }
      - { series: 'headwater_capture_lag_bytes{job="headwater-capture", instance="idle"}', values: 0x60 }
      - { series: 'headwater_capture_read_bytes_total{job="headwater-capture", instance="idle"}', values: 7x60 }
    alert_rule_test:
      - { alertname: HeadwaterCaptureBehind, eval_time: 45m }
      - alertname: HeadwaterCaptureBehind
        eval_time: 58m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-capture, instance: a }
            exp_annotations: { summary: "a is more than 10 minutes behind its source's log." }

  - name: HeadwaterCaptureMissedLog
    interval: 1m
    input_series:
      - { series: 'headwater_capture_missed_log_total{job="headwater-capture", instance="a"}', values: 0x5 1x80 }
    alert_rule_test:
      - { alertname: HeadwaterCaptureMissedLog, eval_time: 5m }
      - { alertname: HeadwaterCaptureMissedLog, eval_time: 75m }
      - alertname: HeadwaterCaptureMissedLog
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-capture, instance: a }
            exp_annotations: { summary: "Part of a source's log was gone before a read it." }

  - name: HeadwaterCaptureSettingsMissing
    interval: 1m
    input_series:
      - { series: 'headwater_capture_missing_settings{job="headwater-capture", instance="a"}', values: 0x9 1x10 }
    alert_rule_test:
      - { alertname: HeadwaterCaptureSettingsMissing, eval_time: 9m }
      - { alertname: HeadwaterCaptureSettingsMissing, eval_time: 13m }
      - alertname: HeadwaterCaptureSettingsMissing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-capture, instance: a }
            exp_annotations: { summary: "The source of a has lost a setting that capture needs." }

  - name: HeadwaterCaptureLogLarge
    interval: 1m
    input_series:
      - { series: 'headwater_capture_log_bytes{job="headwater-capture", instance="a"}', values: 10000000000x39 11000000000x40 }
    alert_rule_test:
      - { alertname: HeadwaterCaptureLogLarge, eval_time: 39m }
      - { alertname: HeadwaterCaptureLogLarge, eval_time: 60m }
      - alertname: HeadwaterCaptureLogLarge
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-capture, instance: a }
            exp_annotations: { summary: "The source of a holds more than 10 GiB of log." }

  - name: Counts from before the first scrape
    interval: 1m
    input_series:
      - { series: 'process_start_time_seconds{job="headwater-ingest", instance="a"}', values: 0x80 }
      - { series: 'process_start_time_seconds{job="headwater-capture", instance="a"}', values: 0x80 }
      - { series: 'headwater_dead_letters_total{job="headwater-ingest", instance="a", reason="lost"}', values: 1x80 }
      - { series: 'headwater_dead_letters_total{job="headwater-ingest", instance="a", reason="invalid"}', values: 1x80 }
      - { series: 'headwater_position_resets_total{job="headwater-ingest", instance="a", reason="topic_recreated"}', values: 1x80 }
      - { series: 'headwater_capture_missed_log_total{job="headwater-capture", instance="a"}', values: 1x80 }
    alert_rule_test:
      - alertname: HeadwaterRecordsLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-ingest, instance: a, reason: lost }
            exp_annotations: { summary: "Kafka deleted records before they were read." }
      - { alertname: HeadwaterRecordsLost, eval_time: 75m }
      - alertname: HeadwaterDeadLetters
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, reason: invalid }
            exp_annotations: { summary: "Records were set aside as invalid." }
      - { alertname: HeadwaterDeadLetters, eval_time: 75m }
      - alertname: HeadwaterPositionReset
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, reason: topic_recreated }
            exp_annotations: { summary: "Reading went back to an earlier offset: topic_recreated." }
      - { alertname: HeadwaterPositionReset, eval_time: 75m }
      - alertname: HeadwaterCaptureMissedLog
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-capture, instance: a }
            exp_annotations: { summary: "Part of a source's log was gone before a read it." }
      - { alertname: HeadwaterCaptureMissedLog, eval_time: 75m }

  - name: HeadwaterBlindSpot
    interval: 1m
    input_series:
      - { series: 'headwater_blind_spots{job="headwater-ingest", instance="a"}', values: 0x5 1x10 }
    alert_rule_test:
      - { alertname: HeadwaterBlindSpot, eval_time: 8m }
      - alertname: HeadwaterBlindSpot
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Part of a database's history was missed, so its gates fail." }

  - name: HeadwaterCoverageLow
    interval: 1m
    input_series:
      - { series: 'headwater_lowest_coverage_ratio{job="headwater-ingest", instance="a"}', values: 0.96x70 0.9x70 }
    alert_rule_test:
      - { alertname: HeadwaterCoverageLow, eval_time: 70m }
      - alertname: HeadwaterCoverageLow
        eval_time: 135m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "A source cannot bind more than 5% of its calls." }

  - name: HeadwaterCapturePaused
    interval: 1m
    input_series:
      - { series: 'headwater_capture_paused{job="headwater-capture", instance="a"}', values: 0x5 1x10 }
    alert_rule_test:
      - { alertname: HeadwaterCapturePaused, eval_time: 5m }
      - alertname: HeadwaterCapturePaused
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-capture, instance: a }
            exp_annotations: { summary: "The source of a logs nothing, since its log is past its budget." }

  - name: HeadwaterScanFailing
    interval: 1m
    input_series:
      - { series: 'headwater_scan_source_up{job="headwater-scan", instance="a"}', values: 1 0 0 1 1 0x15 }
    alert_rule_test:
      - { alertname: HeadwaterScanFailing, eval_time: 12m }
      - alertname: HeadwaterScanFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-scan, instance: a }
            exp_annotations: { summary: "a cannot scan its database." }

  - name: HeadwaterScanStalled
    interval: 1m
    input_series:
      - { series: 'headwater_scan_last_success_timestamp_seconds{job="headwater-scan", instance="a"}', values: 60+60x70 4260x130 }
      - { series: 'headwater_scan_source_up{job="headwater-scan", instance="a"}', values: 1x200 }
    alert_rule_test:
      - { alertname: HeadwaterScanStalled, eval_time: 150m }
      - alertname: HeadwaterScanStalled
        eval_time: 195m
        exp_alerts:
          - exp_labels: { severity: warning, job: headwater-scan, instance: a }
            exp_annotations: { summary: "a has ended no pass for two hours." }

  - name: HeadwaterScanSeesNoQueries
    interval: 1m
    input_series:
      - { series: 'headwater_scan_statistics_up{job="headwater-scan", instance="a"}', values: 1x5 0x15 }
      - { series: 'headwater_scan_source_up{job="headwater-scan", instance="a"}', values: 1x20 }
    alert_rule_test:
      - { alertname: HeadwaterScanSeesNoQueries, eval_time: 14m }
      - alertname: HeadwaterScanSeesNoQueries
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical, job: headwater-scan, instance: a }
            exp_annotations: { summary: "a cannot see the queries of every role." }
