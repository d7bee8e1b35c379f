-- # INSERT maps by position
INSERT INTO t (y, x, k) SELECT p, q, 7 FROM a;
-- t.y: a.p
-- t.x: a.q

-- # INSERT past dropped columns
INSERT INTO holes SELECT m, n FROM b;
-- holes.p: b.m
-- holes.q: b.n

-- # INSERT of VALUES
INSERT INTO w VALUES (1, DEFAULT, 'secret'), (2, (SELECT p FROM a), 'secret');
-- w.x: a.p

-- # INSERT of defaults
INSERT INTO w DEFAULT VALUES;

-- # INSERT into parts of columns
INSERT INTO rich (list[1], list[2], duo.one, duo.two) SELECT k, p, q, r FROM a;
-- rich.list: f(a.k), f(a.p)
-- rich.duo: f(a.q), f(a.r)

-- # EXCLUDED is the value inserted
INSERT INTO t (k, x) SELECT k, p FROM a ON CONFLICT (k) DO UPDATE
SET y = excluded.x, z = t.z + excluded.y + (SELECT u FROM c) WHERE excluded.k > t.x;
-- t.k: a.k
-- t.x: a.p
-- t.y: a.p
-- t.z: f(c.u)
-- t: FILTER a.k

-- # the whole row of EXCLUDED, and DO NOTHING
WITH first AS (INSERT INTO t (k) SELECT u FROM c ON CONFLICT DO NOTHING)
INSERT INTO t (k, x) SELECT k, p FROM a ON CONFLICT (k) DO UPDATE SET y = length(excluded::text);
-- t.k: a.k, c.u
-- t.x: a.p
-- t.y: f(a.k), f(a.p)

-- # UPDATE FROM
UPDATE t SET x = p, y = t.y + m, z = DEFAULT FROM a JOIN b USING (k) WHERE a.q = t.k;
-- t.x: a.p
-- t.y: f(b.m)
-- t: JOIN a.k, JOIN b.k, FILTER a.q

-- # SET of several columns goes by position
UPDATE t SET (y, x) = (SELECT p, q + 1 FROM a WHERE a.k = t.k), (z, k) = (SELECT m, n FROM b);
-- t.y: a.p
-- t.x: f(a.q)
-- t.z: b.m
-- t.k: b.n
-- t: FILTER a.k

-- # SET of a row
UPDATE t SET (x, y) = (q, p) FROM a;
-- t.x: a.q
-- t.y: a.p

-- # MERGE, whose WHEN gives no direct source
MERGE INTO t USING (SELECT * FROM a JOIN b USING (k)) s ON t.k = s.k
WHEN MATCHED AND s.r > 0 THEN DELETE
WHEN MATCHED AND s.m > 0 THEN UPDATE SET (x, y) = (SELECT s.p, u FROM c)
WHEN MATCHED THEN UPDATE SET (y, x) = (SELECT s.n, 1)
WHEN NOT MATCHED THEN INSERT (k, z) VALUES (s.k, -s.q);
-- t.k: a.k
-- t.x: a.p
-- t.y: c.u, b.n
-- t.z: f(a.q)
-- t: JOIN a.k, JOIN b.k, FILTER a.r, FILTER b.m

-- # MERGE from a table and a CTE
WITH s AS (SELECT m FROM b) MERGE INTO t USING a JOIN s ON q = m ON t.k = a.k WHEN NOT MATCHED THEN INSERT VALUES (p, m);
-- t.k: a.p
-- t.x: b.m
-- t: JOIN a.k, JOIN a.q, JOIN b.m

-- # 17+ MERGE by source, RETURNING, in a CTE
WITH done AS (MERGE INTO t USING a ON t.k = a.k WHEN NOT MATCHED BY SOURCE THEN UPDATE SET x = (SELECT u FROM c)
  RETURNING merge_action() AS action, t.x, a.p)
INSERT INTO w SELECT x, p, action FROM done;
-- t.x: c.u
-- t: JOIN a.k
-- w.k: t.x
-- w.x: a.p
-- w: JOIN a.k, JOIN t.k, FILTER c

-- # 18+ RETURNING OLD and NEW
WITH done AS (UPDATE t SET x = 1 RETURNING old.x AS before, new.y AS after) INSERT INTO w SELECT before, after FROM done;
-- w.k: t.x
-- w.x: t.y

-- # 18+ RETURNING OLD of a temporary table lacks what was just written
CREATE TEMP TABLE scratch AS SELECT p AS x FROM a;
WITH done AS (UPDATE scratch SET x = m FROM b RETURNING (SELECT old.x) AS before, new.x AS after) INSERT INTO w SELECT before, after FROM done;
-- w.k: a.p
-- w.x: a.p, b.m

-- # 18+ an inserted row has no OLD
WITH done AS (INSERT INTO t (k) VALUES (1) RETURNING old.x AS before, new.y AS after) INSERT INTO w SELECT before, after FROM done;
-- w.x: t.y

-- # 18+ a deleted row has no NEW
WITH done AS (DELETE FROM t RETURNING old.x AS before, new.y AS after) INSERT INTO w SELECT before, after FROM done;
-- w.k: t.x

-- # RETURNING is its expression
WITH gone AS (DELETE FROM a USING b WHERE a.k = b.k RETURNING p, q + m AS total) INSERT INTO t (x, y) SELECT * FROM gone;
-- t.x: a.p
-- t.y: f(a.q), f(b.m)
-- t: FILTER a.k, FILTER b.k
-- a: FILTER b.k

-- # each modifying CTE keeps its own filters
WITH one AS (INSERT INTO t (k) SELECT p FROM a WHERE q > 0), two AS (UPDATE w SET k = m FROM b WHERE n > 0) SELECT u FROM c;
-- t.k: a.p
-- t: FILTER a.q
-- w.k: b.m
-- w: FILTER b.n

-- # one modifying CTE feeds the next
WITH added AS (INSERT INTO t (k) SELECT p FROM a RETURNING k) INSERT INTO w (k) SELECT k FROM added;
-- t.k: a.p
-- w.k: t.k
-- w: FILTER a

-- # what a DELETE reads only filters
DELETE FROM t USING a JOIN b ON a.p = b.m WHERE t.k = a.k;
-- t: FILTER a.k, FILTER a.p, FILTER b.m

-- # a MERGE that only deletes
MERGE INTO t USING a ON t.k = a.k WHEN MATCHED AND a.p > 0 THEN DELETE;
-- t: JOIN a.k, FILTER a.p

-- # a generated column has the sources of its inputs
INSERT INTO priced VALUES ((SELECT p FROM a), (SELECT max(m) FROM b), DEFAULT);
-- priced.net: a.p
-- priced.tax: agg(b.m)
-- priced.gross: f(a.p), agg(b.m)
-- priced.same: a.p

-- # an update changes only some generated columns
UPDATE priced SET tax = u FROM c;
-- priced.tax: c.u
-- priced.gross: f(c.u)

-- # 18+ a virtual generated column
CREATE TABLE virtual (n int, double int GENERATED ALWAYS AS (n * 2) VIRTUAL);
INSERT INTO virtual SELECT p FROM a;
INSERT INTO t (k) SELECT double FROM virtual;
-- virtual.n: a.p
-- virtual.double: f(a.p)
-- t.k: virtual.double

-- # a write to a partition goes to its root
INSERT INTO meter_first SELECT p, q FROM a;
-- meter.kwh: a.p
-- meter.day: a.q

-- # an update reaches each heir, from its own rows
UPDATE animal SET legs = eyes + u FROM c;
-- animal.legs: f(c.u)
-- bird.legs: f(c.u)

-- # an update of ONLY the parent
UPDATE ONLY animal SET legs = u FROM c;
-- animal.legs: c.u

-- # INSERT through two views
INSERT INTO t_view_view SELECT p, q FROM a ON CONFLICT (key) DO UPDATE SET e = excluded.key;
-- t.x: a.p, a.q
-- t.k: a.q

-- # UPDATE through a view reads the table
UPDATE t_view SET why = total + p FROM a WHERE key = a.k;
-- t.y: f(a.p)
-- t: FILTER a.k

-- # 17+ MERGE through a view
MERGE INTO t_view USING a ON key = a.k WHEN MATCHED THEN UPDATE SET ex = p;
-- t.x: a.p
-- t: JOIN a.k

-- # an INSTEAD OF trigger that writes nothing
INSERT INTO triggered (u) SELECT p FROM a WHERE q > 0;

-- # a trigger diverts only its own command
UPDATE triggered SET u = p FROM a;
-- c.u: a.p

-- # a DO INSTEAD rule is a gap
INSERT INTO ruled SELECT p FROM a;
-- ruled.k: ?
-- ruled: ?

-- # a DO ALSO rule adds a gap
INSERT INTO echoed SELECT p FROM a;
-- echoed.k: a.p
-- echoed: ?

-- # a function's variable is a gap
DO $$ DECLARE n int := 1; BEGIN INSERT INTO t (k, x) SELECT p, n FROM a; END $$;
-- t.k: a.p
-- t.x: ?

-- # CREATE TABLE AS, hidden on 15
CREATE TABLE made (x) AS SELECT p, q FROM a ORDER BY r WITH NO DATA;
-- made.x: a.p
-- made.q: a.q
-- made: SORT a.r

-- # CREATE TABLE AS with a modifying CTE, hidden on 15
CREATE UNLOGGED TABLE IF NOT EXISTS public.made WITH (fillfactor = 50) AS WITH done AS (UPDATE t SET x = p FROM a RETURNING y) TABLE done;
-- t.x: a.p
-- made.y: t.y
-- made: FILTER a

-- # SELECT INTO, hidden on 15
WITH s AS (SELECT m FROM b) SELECT p AS into INTO TABLE made FROM a UNION ALL TABLE s;
-- made.into: a.p, b.m

-- # a materialized view, hidden on 15
CREATE MATERIALIZED VIEW made AS SELECT p FROM (SELECT p, q FROM a) s;
-- made.p: a.p
-- made: REFERENCE a.q

-- # a view's column list and check option
CREATE VIEW v (x) WITH (security_barrier) AS SELECT p, q FROM a WITH LOCAL CHECK OPTION;
-- v.x: a.p
-- v.q: a.q

-- # COPY of a table to a file, hidden on 15
COPY meter_first (kwh) TO 'DIR/out file.csv' (FORMAT csv, NULL 'secret');
-- @out file.csv: meter

-- # COPY of a query to a file, hidden on 15
COPY (SELECT p FROM a WHERE k IN (SELECT k FROM b)) TO 'DIR/query.csv';
-- @query.csv: a, FILTER b.k

-- # COPY from a file, hidden on 15
COPY public.meter_first FROM 'DIR/out file.csv' (FORMAT csv);
-- meter: @out file.csv

-- # COPY from a program is a gap, hidden on 15
COPY priced (tax) FROM PROGRAM 'true secret';
-- priced.tax: ?
-- priced.gross: ?

-- # BEFORE triggers set columns
INSERT INTO stamped (k, x, body) SELECT k, p, 'secret' || q FROM a;
-- stamped.k: a.k
-- stamped.x: f(a.p), f(a.k)
-- stamped.Y: c.k
-- stamped.z: c.u
-- stamped.body: f(a.q)
-- stamped.words: f(a.q)
-- stamped: FILTER a.k, FILTER c.k

-- # only for its own command, and a returned row may differ anywhere
WITH first AS (UPDATE stamped SET x = p FROM a) UPDATE swapped SET x = p FROM a;
-- stamped.x: a.p
-- swapped.k: a.p

-- # a default that reads a table
INSERT INTO defaulted (given, asked) VALUES (1, DEFAULT);
-- defaulted.asked: c.u
-- defaulted.omitted: c.u
-- defaulted: FILTER c.k

-- # that of a domain
CREATE DOMAIN found AS int DEFAULT lookup(1);
CREATE TABLE typed (given found, omitted found, overridden found DEFAULT 1);
INSERT INTO typed (given) VALUES (1);
-- typed.omitted: c.u
-- typed: FILTER c.k

-- # and of a view or a partition which the statement names
CREATE VIEW shown AS SELECT y AS why, x AS ex, k FROM t;
ALTER VIEW shown ALTER why SET DEFAULT lookup(1), ALTER ex SET DEFAULT lookup(1);
ALTER TABLE meter_first ALTER kwh SET DEFAULT lookup(1);
INSERT INTO shown (k, ex) VALUES (1, DEFAULT);
INSERT INTO meter_first (day) VALUES (1);
-- shown.why: t.y
-- shown.ex: t.x
-- shown.k: t.k
-- t.x: c.u
-- t.y: c.u
-- t: FILTER c.k
-- meter.kwh: c.u
-- meter: FILTER c.k

-- # a function may read tables through another
INSERT INTO t (k, x, y) SELECT coalesce(wraps(max(k)), 0), joins(max(p)), looks_up(q) FROM a;
-- t.k: agg(c.u)
-- t.x: c.u
-- t.y: agg(c.u)
-- t: FILTER c.k, FILTER a.q, FILTER c.u
