-- Tables that a nightly job keeps up to date.
CREATE SCHEMA core;

CREATE TABLE core.customers (customer_id int PRIMARY KEY, name text, email text, country text);

MERGE INTO core.customers AS c
USING staging.customers AS s ON c.customer_id = s.customer_id
WHEN MATCHED THEN UPDATE SET name = s.name, email = s.email, country = s.country
WHEN NOT MATCHED THEN INSERT VALUES (s.customer_id, s.name, s.email, s.country);

CREATE TABLE core.sales (
  order_id int, line int, ordered_on date, customer_id int, category text, amount_usd numeric, cost_usd numeric,
  PRIMARY KEY (order_id, line)
);

-- The statement is put together at run time, so no parser of this file could find it.
CREATE PROCEDURE core.load_sales(source_schema text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format(
    'INSERT INTO core.sales
     SELECT order_id, line, ordered_on, customer_id, category, round(amount * usd_rate, 2), quantity * unit_cost
     FROM %1$I.order_items JOIN %1$I.orders USING (order_id) JOIN %1$I.products USING (product_id)
     ON CONFLICT (order_id, line) DO UPDATE SET amount_usd = excluded.amount_usd, cost_usd = excluded.cost_usd',
    source_schema);
END $$;

CALL core.load_sales('staging');

-- Work that is rolled back leaves no lineage.
BEGIN;
UPDATE core.customers AS c SET name = r.email FROM raw.customers AS r WHERE r.id = c.customer_id;
ROLLBACK;
