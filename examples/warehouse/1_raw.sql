-- A coffee shop's tables, as they arrive from its order system.
CREATE SCHEMA raw;

CREATE TABLE raw.customers (id int PRIMARY KEY, first_name text, last_name text, email text, country text, is_test boolean);
CREATE TABLE raw.products (id int PRIMARY KEY, title text, attributes jsonb, cost_cents int);
CREATE TABLE raw.orders (id int PRIMARY KEY, customer_id int, placed_at timestamp, currency text, status text);
CREATE TABLE raw.order_items (order_id int, line int, product_id int, quantity int, price_cents int, PRIMARY KEY (order_id, line));
CREATE TABLE raw.exchange_rates (currency text, valid_from date, usd numeric, PRIMARY KEY (currency, valid_from));

INSERT INTO raw.customers
SELECT n, 'Customer', 'No. ' || n, 'Customer' || n || '@example.com', (ARRAY['us', 'de', 'gb'])[n % 3 + 1], n % 20 = 0
FROM generate_series(1, 40) AS n;

INSERT INTO raw.products VALUES
  (1, 'House blend, 1 kg', '{"category": "beans"}', 1100),
  (2, 'Single origin, 250 g', '{"category": "beans"}', 620),
  (3, 'Hand grinder', '{"category": "gear"}', 2400),
  (4, 'Paper filters', '{"category": "gear"}', 150);

INSERT INTO raw.orders
SELECT n, n % 40 + 1, timestamp '2025-01-01' + n * interval '7 hours', (ARRAY['USD', 'EUR', 'GBP'])[n % 3 + 1],
       CASE WHEN n % 17 = 0 THEN 'cancelled' ELSE 'paid' END
FROM generate_series(1, 300) AS n;

INSERT INTO raw.order_items
SELECT n, line, (n + line) % 4 + 1, n % 3 + 1, (ARRAY[2200, 1400, 4900, 450])[(n + line) % 4 + 1]
FROM generate_series(1, 300) AS n, generate_series(1, 2) AS line;

INSERT INTO raw.exchange_rates VALUES
  ('USD', '2025-01-01', 1), ('EUR', '2025-01-01', 1.04), ('EUR', '2025-03-01', 1.08), ('GBP', '2025-01-01', 1.25);
