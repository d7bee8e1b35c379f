{% macro since(column) %}{% if is_incremental() %} and {{ column }} > 0 {% endif %}{% endmacro %}

{% macro audit() %}select sum(audited) from {{ source('raw', 'events') }}{% endmacro %}
