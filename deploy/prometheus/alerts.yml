# docs/reference/alerts.md says what to do about each alert, and alerts_test.yml tests each.
groups:
  - name: headwater
    rules:
      # Losses are found at a start, often before the first scrape, where increase()
      # cannot see them. So for a young process any count at all is news.
      - record: headwater:started_within_1h
        expr: time() - process_start_time_seconds{job=~"headwater-.+"} < 3600

      - alert: HeadwaterNoConsumer
        expr: absent(headwater_ready)
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No consumer is running, so no lineage is stored." }

      - alert: HeadwaterTargetDown
        expr: up{job=~"headwater-.+"} == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} does not answer Prometheus." }

      - alert: HeadwaterConsumerNotReady
        expr: headwater_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} cannot use the database or Kafka." }

      - alert: HeadwaterStalled
        expr: |
          sum by (job, instance) (headwater_lag_records) > 0
          unless on (job, instance) changes(headwater_last_commit_timestamp_seconds[5m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} has records waiting and commits nothing." }

      - alert: HeadwaterLineageStale
        expr: histogram_quantile(0.95, sum by (le) (rate(headwater_freshness_seconds_bucket[5m]))) > 300
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Events wait more than 5 minutes to be stored." }

      - alert: HeadwaterRecordsLost
        expr: |
          increase(headwater_dead_letters_total{reason="lost"}[1h]) > 0
          or headwater_dead_letters_total{reason="lost"} > 0 and on (job, instance) headwater:started_within_1h
        labels: { severity: critical }
        annotations: { summary: "Kafka deleted records before they were read." }

      - alert: HeadwaterDeadLetters
        expr: |
          count by (reason) (
            increase(headwater_dead_letters_total{reason!="lost"}[1h]) > 0
            or headwater_dead_letters_total{reason!="lost"} > 0 and on (job, instance) headwater:started_within_1h
          )
        labels: { severity: warning }
        annotations: { summary: "Records were set aside as {{ $labels.reason }}." }

      - alert: HeadwaterPositionReset
        expr: |
          count by (reason) (
            increase(headwater_position_resets_total[1h]) > 0
            or headwater_position_resets_total > 0 and on (job, instance) headwater:started_within_1h
          )
        labels: { severity: warning }
        annotations: { summary: "Reading went back to an earlier offset: {{ $labels.reason }}." }

      - alert: HeadwaterSourceSilent
        expr: max(headwater_sources{state="silent"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A source has stopped sending heartbeats." }

      - alert: HeadwaterCollectionFailing
        expr: |
          sum(increase(headwater_collection_runs_total{outcome="error"}[6h])) > 1
          unless sum(increase(headwater_collection_runs_total{outcome="ok"}[6h])) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Garbage collection keeps failing." }

      - alert: HeadwaterQueryErrors
        expr: |
          sum(rate(headwater_query_requests_total{code=~"5.."}[5m]))
          / sum(rate(headwater_query_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "More than 5% of API requests fail." }

      - alert: HeadwaterQuerySlow
        expr: histogram_quantile(0.95, sum by (le, route) (rate(headwater_query_duration_seconds_bucket[5m]))) > 2.5
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Requests for {{ $labels.route }} take more than 2.5 seconds." }

      - alert: HeadwaterCaptureSourceDown
        expr: headwater_capture_source_up == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} cannot read its source database." }

      - alert: HeadwaterCaptureBehind
        expr: |
          headwater_capture_lag_seconds > 600
          or headwater_capture_lag_bytes > 0 unless increase(headwater_capture_read_bytes_total[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} is more than 10 minutes behind its source's log." }

      - alert: HeadwaterCaptureMissedLog
        expr: |
          increase(headwater_capture_missed_log_total[1h]) > 0
          or headwater_capture_missed_log_total > 0 and on (job, instance) headwater:started_within_1h
        labels: { severity: critical }
        annotations: { summary: "Part of a source's log was gone before {{ $labels.instance }} read it." }

      - alert: HeadwaterCaptureSettingsMissing
        expr: headwater_capture_missing_settings > 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "The source of {{ $labels.instance }} has lost a setting that capture needs." }

      - alert: HeadwaterCaptureLogLarge
        expr: headwater_capture_log_bytes > 10 * 1024 ^ 3
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "The source of {{ $labels.instance }} holds more than 10 GiB of log." }

      - alert: HeadwaterBlindSpot
        expr: max(headwater_blind_spots) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Part of a database's history was missed, so its gates fail." }

      - alert: HeadwaterCoverageLow
        expr: min(headwater_lowest_coverage_ratio) < 0.95
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "A source cannot bind more than 5% of its calls." }

      - alert: HeadwaterCapturePaused
        expr: headwater_capture_paused == 1
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "The source of {{ $labels.instance }} logs nothing, since its log is past its budget." }

      - alert: HeadwaterScanFailing
        expr: headwater_scan_source_up == 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} cannot scan its database." }

      - alert: HeadwaterScanStalled
        expr: changes(headwater_scan_last_success_timestamp_seconds[1h]) == 0 and headwater_scan_source_up == 1
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} has ended no pass for two hours." }

      - alert: HeadwaterScanSeesNoQueries
        expr: headwater_scan_statistics_up == 0 and headwater_scan_source_up == 1
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} cannot see the queries of every role." }
