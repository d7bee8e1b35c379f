{% snapshot customer_history %}
{{ config(unique_key='id', strategy='timestamp', updated_at='changed_at') }}
select id, email, changed_at from raw.customers
{% endsnapshot %}
