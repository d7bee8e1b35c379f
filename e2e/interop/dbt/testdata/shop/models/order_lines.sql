{{ config(materialized='table', alias='Lines', tags=['core']) }}
select {{ ref('stg_orders') }}.*, p.email, p.region
from {{ ref('stg_orders') }} join {{ ref('people') }} p on p.id = stg_orders.customer_id
