{% snapshot by_time %}
{{ config(unique_key='id', strategy='timestamp', updated_at='changed_at') }}
select id, email, changed_at from {{ source('raw', 'customers') }}
{% endsnapshot %}

{% snapshot by_check %}
{{ config(unique_key='id', strategy='check', check_cols=['region'], hard_deletes='new_record',
          snapshot_meta_column_names={'dbt_scd_id': 'version'}) }}
select id, region from {{ ref('people') }}
{% endsnapshot %}
