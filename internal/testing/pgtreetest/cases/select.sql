-- # clauses that choose rows give no direct source
CREATE VIEW v AS SELECT sum(a.p) AS x FROM a JOIN b ON a.k = b.k WHERE b.m > 0
GROUP BY a.q HAVING max(a.r) > 1 ORDER BY min(b.n) LIMIT (SELECT max(u) FROM c) OFFSET 2;
-- v.x: agg(a.p)
-- v: JOIN a.k, JOIN b.k, FILTER b.m, GROUP_BY a.q, FILTER a.r, SORT b.n, FILTER c.u

-- # count of a column and of rows
CREATE VIEW v AS SELECT count(p) AS x, count(*) AS y, (SELECT count(*) FROM b) AS z FROM a;
-- v.x: agg(a.p)
-- v: FILTER b

-- # CASE conditions
CREATE VIEW v AS SELECT CASE WHEN p > 0 THEN q ELSE 7 END AS x, CASE k WHEN r THEN 'secret' END AS y FROM a;
-- v.x: f(a.p), f(a.q)
-- v.y: f(a.k), f(a.r)

-- # window keys, named and extended windows
CREATE VIEW v AS SELECT rank() OVER (PARTITION BY k ORDER BY p) AS x, sum(q) FILTER (WHERE p > 0) OVER (base ORDER BY r) AS y,
  row_number() OVER () AS z, count(*) OVER base AS n FROM a WINDOW base AS (PARTITION BY k + 1);
-- v.x: agg(a.k), agg(a.p)
-- v.y: agg(a.q), agg(a.p), agg(a.k), agg(a.r)
-- v.n: agg(a.k)

-- # a window over groups, with a computed frame
CREATE VIEW v AS SELECT sum(sum(p)) OVER (ORDER BY k ROWS (SELECT max(u) FROM c) PRECEDING) AS x FROM a GROUP BY k;
-- v.x: agg(a.p), agg(a.k), agg(c.u)
-- v: GROUP_BY a.k

-- # an aggregate's FILTER, ORDER BY and direct arguments
CREATE VIEW v AS SELECT array_agg(p ORDER BY q) FILTER (WHERE r > 0) AS x, rank(k) WITHIN GROUP (ORDER BY p) AS y FROM a GROUP BY k;
-- v.x: agg(a.p), agg(a.q), agg(a.r)
-- v.y: agg(a.k), agg(a.p)
-- v: GROUP_BY a.k

-- # grouping sets and grouped expressions
CREATE VIEW v AS SELECT k, p + q AS x, grouping(k) AS g, (SELECT max(m) + a.k FROM b) AS y FROM a GROUP BY ROLLUP (k, p + q), CUBE (r);
-- v.k: a.k
-- v.x: f(a.p), f(a.q)
-- v.g: f(a.k)
-- v.y: agg(b.m), f(a.k)
-- v: GROUP_BY a.k, GROUP_BY a.p, GROUP_BY a.q, GROUP_BY a.r

-- # DISTINCT ON
CREATE VIEW v AS SELECT DISTINCT ON (k) p FROM a ORDER BY k, q;
-- v.p: a.p
-- v: GROUP_BY a.k, SORT a.k, SORT a.q

-- # subqueries as values
CREATE VIEW v AS SELECT (SELECT m FROM b WHERE b.k = a.k) AS x, p IN (SELECT n FROM b) AS y, EXISTS (SELECT u FROM c WHERE c.k = q) AS z,
  (p, r) > ALL (SELECT m, n FROM b) AS rows, ARRAY(SELECT m FROM b) AS list FROM a;
-- v.x: b.m
-- v.y: f(a.p), f(b.n)
-- v.rows: f(a.p), f(a.r), f(b.m), f(b.n)
-- v.list: f(b.m)
-- v: FILTER b.k, FILTER a.k, FILTER c.k, FILTER a.q, REFERENCE c.u

-- # subqueries as filters
INSERT INTO t (x) SELECT p FROM a WHERE q IN (SELECT m FROM b) AND NOT EXISTS (SELECT u FROM c WHERE c.k = a.k);
-- t.x: a.p
-- t: FILTER a.q, FILTER b.m, FILTER c.k, FILTER a.k

-- # an aggregate that belongs to the outer query
CREATE VIEW v AS SELECT (SELECT sum(a.p)) AS x FROM a;
-- v.x: agg(a.p)

-- # UNION ALL takes every branch
CREATE VIEW v AS SELECT p, q FROM a UNION ALL SELECT m + 1, 0 FROM b UNION ALL (SELECT max(u), min(k) FROM c) ORDER BY 2;
-- v.p: a.p, f(b.m), agg(c.u)
-- v.q: a.q, agg(c.k)
-- v: SORT a.q, SORT c.k

-- # EXCEPT takes the first branch
CREATE VIEW v AS SELECT p FROM a EXCEPT SELECT m FROM b WHERE n > 0;
-- v.p: a.p
-- v: FILTER a.p, FILTER b.m, FILTER b.n

-- # INTERSECT within UNION
CREATE VIEW v AS SELECT p FROM a UNION (SELECT m FROM b INTERSECT ALL (SELECT u FROM c UNION SELECT k FROM c));
-- v.p: a.p, b.m
-- v: GROUP_BY a.p, GROUP_BY b.m, FILTER b.m, FILTER c.u, FILTER c.k

-- # USING, inner and left
CREATE VIEW v AS SELECT k FROM a JOIN b USING (k) LEFT JOIN c USING (k);
-- v.k: a.k
-- v: JOIN a.k, JOIN b.k, JOIN c.k

-- # NATURAL, right
CREATE VIEW v AS SELECT k FROM a NATURAL RIGHT JOIN b;
-- v.k: b.k
-- v: JOIN a.k, JOIN b.k

-- # USING, full, twice and with an alias
CREATE VIEW v AS SELECT j.k FROM a FULL JOIN b USING (k) FULL JOIN c USING (k) AS j;
-- v.k: f(a.k), f(b.k), f(c.k)
-- v: JOIN a.k, JOIN b.k, JOIN c.k

-- # USING, left, of different types
CREATE VIEW v AS SELECT k FROM a LEFT JOIN w USING (k);
-- v.k: a.k
-- v: JOIN a.k, JOIN w.k

-- # CTEs, inline and materialized, shadowed and read twice
CREATE VIEW v AS WITH a AS MATERIALIZED (SELECT q AS p, p AS q FROM a), d AS NOT MATERIALIZED (SELECT one.p, two.q FROM a one, a two)
SELECT p, q, (WITH d AS (SELECT m FROM b) SELECT m FROM d) AS inner_d FROM d;
-- v.p: a.q
-- v.q: a.p
-- v.inner_d: b.m

-- # a recursive CTE is followed to a fixed point
CREATE VIEW v AS WITH RECURSIVE turn(x, y, z) AS (SELECT p, q, r FROM a UNION ALL SELECT y, z, m FROM turn, b WHERE x < n)
SELECT x, z FROM turn;
-- v.x: a.p, a.q, a.r, b.m
-- v.z: a.r, b.m
-- v: FILTER a.p, FILTER a.q, FILTER a.r, FILTER b.m, FILTER b.n

-- # SEARCH and CYCLE
CREATE VIEW v AS WITH RECURSIVE walk(x, y) AS (SELECT p, q FROM a UNION ALL SELECT m, y FROM walk, b)
SEARCH DEPTH FIRST BY y SET position CYCLE x SET looped USING trail SELECT position::text, looped, trail::text FROM walk;
-- v.position: f(a.q)
-- v.looped: f(a.p), f(b.m)
-- v.trail: f(a.p), f(b.m)
-- v: FILTER a.p, FILTER b.m

-- # a view depends on what it never uses
CREATE VIEW v AS WITH unread AS (SELECT m FROM b WHERE n > 0) SELECT p FROM (SELECT p, q FROM a) s WINDOW idle AS (ORDER BY q);
-- v.p: a.p
-- v: REFERENCE a.q, REFERENCE b.m, REFERENCE b.n

-- # a whole row, and one field of it
CREATE VIEW v AS SELECT to_jsonb(b) AS x, (b).m AS y, (s.whole).u AS z, to_jsonb(h.*) AS holed FROM b, (SELECT c AS whole FROM c) s, holes h;
-- v.x: f(b.k), f(b.m), f(b.n)
-- v.y: b.m
-- v.z: c.u
-- v.holed: f(holes.p), f(holes.q)
-- v: REFERENCE c.k

-- # a field through CTEs, unions, subqueries and choices
INSERT INTO t WITH rows AS (SELECT b AS r FROM b UNION ALL SELECT ROW(p, q, r)::b FROM a)
SELECT (r).k, (coalesce(r, NULL)).m, ((SELECT c FROM c)).u, (SELECT ((array_agg(b ORDER BY k))[1]).n FROM b) FROM rows;
-- t.k: b.k, a.p
-- t.x: f(b.m), f(a.q)
-- t.y: c.u
-- t.z: agg(b.n), agg(b.k)

-- # a field through recursion
INSERT INTO t (x) WITH RECURSIVE turn(r) AS (SELECT ROW(p, q)::pair FROM a UNION ALL SELECT ROW((r).two, m)::pair FROM turn, b)
SELECT (r).one FROM turn;
-- t.x: a.p, a.q, b.m

-- # the whole row of a join and of a subquery
CREATE VIEW v AS SELECT to_jsonb(j) AS x, to_jsonb(s) AS y FROM (b JOIN c USING (k)) j, (SELECT p FROM a ORDER BY q) s;
-- v.x: f(b.k), f(b.m), f(b.n), f(c.u)
-- v.y: f(a.p)
-- v: JOIN b.k, JOIN c.k, SORT a.q

-- # a field of a composite column, and subscripts
CREATE VIEW v AS SELECT (duo).one, list[size] AS item, doc['key'] AS part FROM rich;
-- v.one: f(rich.duo)
-- v.item: f(rich.list), f(rich.size)
-- v.part: f(rich.doc)

-- # unnest by position
CREATE VIEW v AS SELECT u.* FROM rich, unnest(list, other) WITH ORDINALITY u(x, y, n);
-- v.x: f(rich.list)
-- v.y: f(rich.other)

-- # ROWS FROM, and a function in the select list
CREATE VIEW v AS SELECT f.*, generate_series(1, size) AS n FROM rich, ROWS FROM (jsonb_each(doc), unnest(list)) f(key, value, item);
-- v.key: f(rich.doc)
-- v.value: f(rich.doc)
-- v.item: f(rich.list)
-- v.n: f(rich.size)

-- # unnest of rows
INSERT INTO t (x, y) SELECT one, two FROM a, unnest(ARRAY[ROW(p, q)::pair, ROW(r, 0)::pair]);
-- t.x: f(a.p), f(a.r)
-- t.y: f(a.q)

-- # LATERAL VALUES and subqueries
CREATE VIEW v AS SELECT u.label, u.x, l.y FROM a, LATERAL (VALUES ('secret', p), ('secret', q + 1), ('', 0)) u(label, x),
  LATERAL (SELECT m + u.x AS y FROM b) l;
-- v.x: a.p, f(a.q)
-- v.y: f(b.m), f(a.p), f(a.q)

-- # a view is a boundary
CREATE VIEW v AS SELECT total FROM a_view;
-- v.total: a_view.total

-- # casts that the server adds are copies
INSERT INTO w SELECT p, size, word COLLATE "C" FROM a, rich;
-- w.k: a.p
-- w.x: rich.size
-- w.y: rich.word

-- # casts that the statement spells are transformations
INSERT INTO w SELECT p::bigint, q::numeric, word::text FROM a, rich;
-- w.k: f(a.p)
-- w.x: f(a.q)
-- w.y: f(rich.word)

-- # expressions with node types of their own
CREATE VIEW v AS SELECT nullif(k, p) AS x, greatest(q, 1) IS NULL AS y, (k, p) < (q, r) AS z, (r = ANY (ARRAY[p])) IS NOT TRUE AS z2,
  k IS DISTINCT FROM 1 AS z3, current_date AS today FROM a;
-- v.x: f(a.k), f(a.p)
-- v.y: f(a.q)
-- v.z: f(a.k), f(a.p), f(a.q), f(a.r)
-- v.z2: f(a.r), f(a.p)
-- v.z3: f(a.k)

-- # XMLTABLE
CREATE VIEW v AS SELECT x.* FROM rich, XMLTABLE('/secret' PASSING page COLUMNS n FOR ORDINALITY, one text PATH word, two int DEFAULT size) x;
-- v.one: f(rich.page), f(rich.word)
-- v.two: f(rich.page), f(rich.size)

-- # 16+ SQL/JSON constructors
CREATE VIEW v AS SELECT JSON_OBJECT('key': k) AS x, JSON_ARRAYAGG(p ORDER BY q) AS y, JSON_ARRAY(SELECT m FROM b) AS z FROM a GROUP BY k;
-- v.x: f(a.k)
-- v.y: agg(a.p), agg(a.q)
-- v.z: agg(b.m)
-- v: GROUP_BY a.k

-- # 17+ JSON_TABLE and JSON_VALUE
CREATE VIEW v AS SELECT j.*, JSON_VALUE(doc, '$.secret' PASSING word AS w) AS x FROM rich,
  JSON_TABLE(doc, '$[*]' PASSING size AS s COLUMNS (n FOR ORDINALITY, one int PATH '$.secret', NESTED '$.b[*]' COLUMNS (two int PATH '$'))) j;
-- v.one: f(rich.doc), f(rich.size)
-- v.two: f(rich.doc), f(rich.size)
-- v.x: f(rich.doc), f(rich.word)

-- # TABLESAMPLE, locking and system columns
CREATE VIEW v AS SELECT p, ctid AS place FROM a TABLESAMPLE bernoulli ((SELECT max(u) FROM c)) FOR UPDATE;
-- v.p: a.p
-- v: FILTER c.u

-- # system relations and sequences are skipped
INSERT INTO w SELECT last_value + nextval('counter'), p, relname || table_name FROM pg_class, information_schema.tables, counter, a;
-- w.x: a.p

-- # names that look like the tree's own syntax
CREATE VIEW v AS WITH ":ctename" AS (SELECT * FROM odd ":relid") SELECT * FROM ":ctename";
-- v.:relid: odd.:relid
-- v.[: odd.[
-- v.<>: odd.<>
-- v.0: odd.0
-- v.a b: odd.a b
-- v.}(: odd.}(
-- v."q": odd."q"
-- v.PH: odd.PH
-- v.ph: odd.ph
-- v.é\: odd.é\

-- # a partition stands for its root
CREATE VIEW v AS SELECT kwh, day FROM meter_first;
-- v.kwh: meter.kwh
-- v.day: meter.day

-- # a parent shows its heirs' rows, unless ONLY
INSERT INTO t (x, y) SELECT legs, (SELECT eyes FROM ONLY animal) FROM animal;
-- t.x: animal.legs, bird.legs
-- t.y: animal.eyes

-- # functions and operators are followed, and what cannot be is a gap
CREATE VIEW v AS SELECT twice(p) AS pure, lookup(q) + 1 AS x, @# r AS y, fibs(1) AS z, query_to_xml('secret', true, true, '') AS page FROM a;
-- v.pure: f(a.p)
-- v.x: f(c.u)
-- v.y: c.u
-- v.z: agg(c.u)
-- v: FILTER a.q, FILTER a.r, FILTER c.k
-- v.page: ?

-- # built-in functions that read what their arguments name
CREATE VIEW v AS SELECT table_to_xml('a', true, true, '') AS x, pg_read_file('secret') AS y, lo_get(1) AS z, word FROM ts_stat('secret');
-- v.x: ?
-- v.y: ?
-- v.z: ?
-- v.word: ?
-- v: ?

-- # an unknown source of rows is a gap
INSERT INTO t (x, k) SELECT max(u), count(*) FROM unseen_rows();
-- t.x: ?
-- t: ?

-- # so is one inside a function in FROM
INSERT INTO t (k) SELECT count(*) FROM generate_series(1, length(query_to_xml('SELECT 1', true, true, '')::text));
-- t: ?
