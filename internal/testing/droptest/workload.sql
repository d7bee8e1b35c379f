-- An ORM.
SELECT "customers"."id", "customers"."orm_read" FROM "customers" WHERE "customers"."orm_filter" IN (1, 2, 3)
  ORDER BY "customers"."orm_order" DESC LIMIT 21;
UPDATE "customers" SET "orm_written" = 'x' WHERE "customers"."id" = 1;
SELECT 1 AS "a" FROM "customers" WHERE "customers"."id" IN (
  SELECT U0."customer" FROM "sales"."orders" U0 WHERE U0."in_subquery" > 5) LIMIT 1;
SELECT * FROM starred WHERE looked_up = 1;
DECLARE each_one CURSOR WITH HOLD FOR SELECT in_cursor FROM sales.orders;
FETCH 10 FROM each_one;
CLOSE each_one;
PREPARE lookup (int) AS SELECT 1 FROM sales.orders WHERE in_prepared = $1;
EXECUTE lookup (1);
UPDATE accounts SET id = id WHERE id = 1;
DELETE FROM sales.notes WHERE day = 2;
UPDATE replicated SET changed = 2;

-- Reports.
SELECT date_trunc('month', report_group), sum(CASE WHEN report_json ->> 'kind' = 'sale' THEN report_sum ELSE 0 END),
       sum(CASE WHEN id > 0 THEN 1 ELSE 0 END)
FROM sales.orders WHERE partition_key > date '2026-01-01' - interval '3' month GROUP BY 1;
SELECT rank() OVER (PARTITION BY report_window) FROM sales.orders;
SELECT * FROM most_active;
SELECT doubled FROM customers;
SELECT read_in_partition FROM sales.notes_1;
SELECT read_in_parent FROM vehicles;
SELECT read_in_child + own_read FROM trucks;
SELECT * FROM this_year UNION ALL SELECT * FROM last_year;
SELECT by_text(1), by_tree(), by_steps(false);
COPY (SELECT in_copy FROM sales.orders) TO STDOUT;

-- Loads.
INSERT INTO daily (conflict_key, loaded) SELECT id, load_source FROM sales.orders ON CONFLICT (conflict_key) DO NOTHING;
INSERT INTO named_key (loaded) VALUES (1) ON CONFLICT ON CONSTRAINT the_key DO NOTHING;
CREATE TEMP TABLE picked AS SELECT id, via_temp_table FROM sales.orders WHERE id > 0;
MERGE INTO daily USING picked ON conflict_key = id WHEN MATCHED THEN UPDATE SET merged = via_temp_table;
INSERT INTO by_position VALUES (1, 2);
REFRESH MATERIALIZED VIEW totals;
CALL restock(5);
DO $$ BEGIN PERFORM in_do_block FROM stock; END $$;
UPDATE events SET changed = 2;
INSERT INTO bookings (id) VALUES (1);
SELECT next_ticket(), stage();
CREATE TEMP TABLE staged (LIKE pattern);
INSERT INTO staged VALUES (1);
ANALYZE sampled (analyzed);
CREATE TABLE work (LIKE works_pattern);
INSERT INTO work VALUES (1);
DROP TABLE work;
SELECT (contents).in_domain FROM shelves;
