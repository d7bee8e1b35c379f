select id, customer_id, amount, amount - discount as net, placed_at from raw.orders
