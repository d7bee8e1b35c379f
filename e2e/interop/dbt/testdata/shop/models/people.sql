{{ config(materialized='ephemeral') }}
select id, lower(email) as email, "Region" as region
from {{ source('raw', 'customers') }} left join {{ ref('countries') }} on countries.code = country
