-- EXPLAIN runs its statement only with ANALYZE
CREATE TABLE well (a int, b int, c int, d int); CREATE TABLE pail (v int);
EXPLAIN (ANALYZE, COSTS off) INSERT INTO pail SELECT a FROM well;
EXPLAIN (ANALYZE false, BUFFERS) INSERT INTO pail SELECT b FROM well;
EXPLAIN VERBOSE UPDATE pail SET v = c FROM well;
EXPLAIN ANALYZE VERBOSE UPDATE pail SET v = d FROM well;
-- expect: well.a -> pail.v
-- expect: well.d -> pail.v
