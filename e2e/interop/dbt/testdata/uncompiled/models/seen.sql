select seen_at from {{ source('raw', 'visits') }}
{% if var('humans', false) %} where not bot {% endif %}
