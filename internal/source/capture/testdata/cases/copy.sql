-- A file is a stage. A program is a gap
-- since: 15
CREATE TABLE stock (sku int, qty int); CREATE TABLE price (eur int); CREATE TABLE "Back Up" (sku int, qty int); CREATE TABLE piped (n int); CREATE TABLE lost (sku int);
COPY stock TO '$DIR/stock.csv' WITH (FORMAT csv);
COPY (SELECT eur FROM price WHERE eur > (1)) TO '$DIR/price.csv';
COPY public."Back Up" (sku, qty) FROM '$DIR/stock.csv' CSV;
COPY piped FROM PROGRAM 'echo 1';
COPY lost FROM '$DIR/missing.csv';
BEGIN; COPY lost FROM '$DIR/price.csv'; ROLLBACK;
DO $$ BEGIN EXECUTE format('COPY (SELECT qty FROM stock) TO %L', '$DIR/nested.csv'); COPY price FROM '$DIR/nested.csv'; END $$;
-- errors: 1
-- expect: stock -> @stock.csv
-- expect: price -> @price.csv
-- expect: @stock.csv -> "Back Up"
-- expect: stock -> @nested.csv
-- expect: @nested.csv -> price
-- expect: gap piped
