{{ config(materialized='incremental', pre_hook="{{ audit() }}", post_hook="create index on {{ this }} (code)") }}
select id, id + 1 as code, now() as stamp, 0 as unread
from {{ source('raw', 'events') }}
where true {{ since('batch') }}
{% if is_incremental() %}
  {# spare is not read #}
  and changed_at > (select max(stamp) from {{ this }})
  {% if var('strict', true) %} and not flagged {% endif %}
{% endif %}
