with orders as (select * from {{ source('raw', 'orders') }})
select id, customer_id, amount - discount as net, placed_at from orders
-- A comment may end a model.
