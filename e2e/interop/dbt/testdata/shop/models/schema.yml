version: 2
sources:
  - name: raw
    tables:
      - name: orders
      - name: customers
        description: One row for each person
        columns:
          - name: Email
            description: Where to write to
            config: {tags: [pii]}
models:
  - name: order_lines
    config:
      meta: {owner: finance}
    columns:
      - name: id
        data_tests: [unique]
exposures:
  - name: board
    type: dashboard
    owner: {name: Ada}
    depends_on: ["ref('by_region')"]
