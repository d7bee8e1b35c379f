-- Views that rename, clean and filter.
CREATE SCHEMA staging;

CREATE VIEW staging.customers AS
SELECT id AS customer_id, first_name || ' ' || last_name AS name, lower(email) AS email, upper(country) AS country
FROM raw.customers
WHERE NOT is_test;

CREATE VIEW staging.products AS
SELECT id AS product_id, title, attributes ->> 'category' AS category, cost_cents / 100.0 AS unit_cost
FROM raw.products;

CREATE VIEW staging.orders AS
SELECT o.id AS order_id, o.customer_id, o.placed_at::date AS ordered_on, rate.usd AS usd_rate
FROM raw.orders AS o,
     LATERAL (SELECT usd FROM raw.exchange_rates AS r
              WHERE r.currency = o.currency AND r.valid_from <= o.placed_at
              ORDER BY r.valid_from DESC LIMIT 1) AS rate
WHERE o.status <> 'cancelled';

CREATE VIEW staging.order_items AS
SELECT order_id, line, product_id, quantity, quantity * price_cents / 100.0 AS amount
FROM raw.order_items;
