-- Every way to make a table from a query
CREATE TABLE ore (iron int, tin int, lead int, zinc int, gold int);
SELECT iron INTO smelted FROM ore;
CREATE TABLE shell (metal) AS SELECT tin FROM ore WITH NO DATA;
CREATE TABLE IF NOT EXISTS shell AS SELECT lead AS metal FROM ore;
PREPARE pick AS SELECT zinc FROM ore;
CREATE TABLE picked AS EXECUTE pick;
BEGIN; CREATE TABLE undone AS SELECT gold FROM ore; ROLLBACK;
CREATE TABLE slag (lead int);
CREATE TABLE moved AS WITH m AS (INSERT INTO slag SELECT lead FROM ore RETURNING lead) SELECT lead FROM m;
EXPLAIN CREATE TABLE imagined AS SELECT gold FROM ore;
EXPLAIN ANALYZE CREATE TABLE timed AS SELECT gold FROM ore;
EXPLAIN ANALYZE WITH c AS (SELECT gold FROM ore) SELECT gold INTO timed_too FROM c;
-- expect: gap timed_too
-- expect: ore.iron -> smelted.iron
-- expect: ore.tin -> shell.metal
-- expect: ore.zinc -> picked.zinc
-- expect: ore.lead -> slag.lead
-- expect: slag.lead -> moved.lead
-- expect: gap timed
