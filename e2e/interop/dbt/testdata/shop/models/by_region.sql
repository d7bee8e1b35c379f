{{ config(materialized='materialized_view') }}
select region, sum(net) as total from {{ ref('order_lines') }} group by 1
