name: store
profile: shop
flags:
  send_anonymous_usage_stats: false
models:
  store:
    +schema: marts
