{{ config(materialized='incremental', incremental_strategy='merge', unique_key='day') }}
select placed_at::date as day, sum(value) as value from {{ ref('order_facts') }} where value > 0.125 group by 1
