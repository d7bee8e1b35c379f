version: 2
sources:
  - name: raw
    schema: public
    tables:
      - name: events
        config:
          loaded_at_field: loaded_at
          freshness: {warn_after: {count: 1, period: day}, filter: tenant > 0}
      - name: visits
        config:
          loaded_at_query: "select max(seen_at) from {{ this }}"
          freshness: {error_after: {count: 1, period: day}}
      - name: quiet
        config:
          loaded_at_field: loaded_at
      - name: runs
