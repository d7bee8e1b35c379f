-- # flow passes through a temporary table
CREATE TEMP TABLE scratch (x int, y int, z int);
INSERT INTO scratch SELECT k, sum(p), k + 1 FROM a JOIN b USING (k) WHERE q > 0 GROUP BY k ORDER BY max(r);
INSERT INTO t SELECT x, y, z FROM scratch;
-- t.k: a.k
-- t.x: agg(a.p)
-- t.y: f(a.k)
-- t: JOIN a.k, JOIN b.k, FILTER a.q, GROUP_BY a.k, SORT a.r

-- # through two, updated in between
CREATE TEMP TABLE one (x int, y int);
CREATE TEMP TABLE two (x int);
INSERT INTO one (x) SELECT p FROM a;
UPDATE one SET y = x + m FROM b;
INSERT INTO two SELECT y FROM one;
INSERT INTO one (y) SELECT u FROM c;
INSERT INTO t (k) SELECT x FROM two;
-- t.k: f(a.p), f(b.m)

-- # an update of every row replaces a column's sources, and any other adds to them
CREATE TEMP TABLE scratch (w int, x int, y int, z int);
INSERT INTO scratch SELECT k, unseen(p), q, r FROM a;
UPDATE scratch SET w = x, x = w + 1, y = (SELECT max(m) FROM b);
UPDATE scratch SET z = (SELECT max(n) FROM b) WHERE random() < 0.5;
INSERT INTO t SELECT * FROM scratch;
-- t.k: f(a.p), ?
-- t.x: f(a.k)
-- t.y: agg(b.m)
-- t.z: a.r, agg(b.n)

-- # 16+ a temporary CREATE TABLE AS that hides its source
CREATE TEMP TABLE a AS SELECT q AS p FROM a;
INSERT INTO t (k) SELECT p FROM a;
-- t.k: a.q

-- # renames and drops after filling
CREATE TEMP TABLE scratch (x int, y int, z int);
INSERT INTO scratch SELECT m, n, u FROM b, c;
ALTER TABLE scratch RENAME x TO first;
ALTER TABLE b RENAME m TO renamed;
ALTER TABLE b DROP n;
ALTER TABLE b ADD n int;
DROP TABLE c CASCADE;
INSERT INTO t SELECT first, y, z FROM scratch;
-- t.k: b.renamed
-- t.y: c.u

-- # a gap passes through
CREATE TEMP TABLE scratch (x int, y int);
INSERT INTO scratch SELECT unseen(p), q FROM a;
INSERT INTO t SELECT x, y FROM scratch;
-- t.k: f(a.p), ?
-- t.x: a.q

-- # unseen contents are a gap, even after a write
CREATE TEMPORARY TABLE unseen (x int);
INSERT INTO unseen SELECT p FROM a;
INSERT INTO t (k) SELECT x FROM unseen;
-- t.k: a.p, ?
-- t: ?

-- # a temporary view is read through
CREATE TEMP VIEW glance AS SELECT p + 1 AS x FROM a WHERE q > 0;
INSERT INTO t (k) SELECT x FROM glance;
-- t.k: f(a.p)
-- t: FILTER a.q

-- # RETURNING from a temporary table has what was just written
CREATE TEMP TABLE scratch (x int, y int);
INSERT INTO scratch (y) SELECT u FROM c;
WITH added AS (INSERT INTO scratch (x) SELECT p FROM a RETURNING x, y) INSERT INTO t SELECT * FROM added;
WITH changed AS (UPDATE scratch SET x = m FROM b RETURNING x, y) INSERT INTO w SELECT * FROM changed;
-- t.k: a.p
-- w.k: a.p, b.m
-- w.x: c.u

-- # 16+ a file passes through
COPY c TO 'DIR/c.txt';
CREATE TEMP TABLE scratch (x int, y int);
COPY scratch FROM 'DIR/c.txt';
INSERT INTO t SELECT x, y FROM scratch;
-- @c.txt: c
-- t: @c.txt
