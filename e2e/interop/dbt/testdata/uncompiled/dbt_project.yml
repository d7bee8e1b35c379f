name: shop
profile: shop
config-version: 2
on-run-end:
  - "select count(*) from public.runs where state = 'open'"
