unit_tests:
  - name: codes
    model: latest
    overrides: {macros: {is_incremental: false}}
    given:
      - {input: "source('raw', 'events')", format: csv, rows: "ID,mocked\n1,2\n"}
    expect: {rows: [{code: 2}]}
