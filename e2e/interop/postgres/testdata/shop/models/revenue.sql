{{ config(materialized='table') }}
select email, sum(net) as total from {{ ref('order_lines') }} group by email
