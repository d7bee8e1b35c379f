INSERT INTO report (label, total) SELECT status, cents FROM orders;
INSERT INTO report (other, total) SELECT cents AS total, tax AS other FROM orders;
INSERT INTO report SELECT status AS label, cents AS other, tax AS total FROM orders;
INSERT INTO report (total) SELECT cents AS total FROM orders;
INSERT INTO report (total) WITH c AS (SELECT cents AS n FROM orders) SELECT n AS total FROM c;
INSERT INTO orders (id, cents) SELECT id, amount AS cents FROM refunds ON CONFLICT (id) DO UPDATE SET tax = excluded.cents;
UPDATE report SET total = o.cents FROM orders o WHERE o.status = label;
MERGE INTO report r USING orders o ON o.status = r.label WHEN MATCHED THEN UPDATE SET total = o.cents;
WITH gone AS (DELETE FROM refunds RETURNING amount) INSERT INTO report (total) SELECT amount AS total FROM gone;
