select o.id, c.email, o.amount, o.net, o.placed_at
from {{ ref('stg_orders') }} o
join {{ ref('stg_customers') }} c on c.id = o.customer_id
