{{ config(materialized='incremental', unique_key='id') }}
select id, net as value, placed_at from {{ ref('order_lines') }}
{% if is_incremental() %}
where placed_at > (select max(placed_at) from {{ this }})
{% endif %}
