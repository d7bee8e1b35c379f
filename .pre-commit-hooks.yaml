# The hook needs to be told the schema, as in docs/guides/install.md.
- id: headwater-check
  name: Headwater check
  description: Rehearse the staged migrations, and fail on what they break
  entry: query check
  language: golang
  files: (^|/)migrations?/.*\.sql$
  # Later files rest on earlier ones, so one run takes them all.
  require_serial: true
