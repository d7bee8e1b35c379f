-- Each case is some statements, and the expression of each column that the last one writes.
-- They run on schema.sql. A column that is only a literal has none.

-- # copies, operators and the fewest parentheses
INSERT INTO t SELECT k, (p + q) * r - (p - q), -(p + 1) / 100, 7 FROM a;
-- t.k: a.k
-- t.x: (a.p + a.q) * a.r - (a.p - a.q)
-- t.y: -(a.p + ?) / ?

-- # CTEs, subqueries and joins are inlined, and a view is not
WITH s AS (SELECT k, sum(p) AS cents FROM a GROUP BY k)
INSERT INTO t SELECT k, cents / 100, (SELECT max(m) FROM b WHERE b.k = s.k), total FROM s JOIN c USING (k), a_view;
-- t.k: a.k
-- t.x: sum(a.p) / ?
-- t.y: max(b.m)
-- t.z: a_view.total

-- # temporary tables are inlined
CREATE TEMP TABLE work AS SELECT p + q AS n, r FROM a;
INSERT INTO work SELECT m, abs(n) FROM b;
UPDATE work SET r = r * 2;
INSERT INTO t (k, x) SELECT n * 2, r FROM work;
-- t.k: (a.p + a.q; b.m) * ?
-- t.x: (a.r; abs(b.n)) * ?

-- # alternatives
INSERT INTO t (k, x) SELECT p, q FROM a UNION ALL SELECT m + 1, 0 FROM b ON CONFLICT (k) DO UPDATE SET x = t.x + excluded.k;
-- t.k: a.p; b.m + ?
-- t.x: a.q; ?; t.x + (a.p; b.m + ?)

-- # a recursive query
WITH RECURSIVE up(n) AS (SELECT p FROM a UNION ALL SELECT n + 1 FROM up WHERE n < 9) INSERT INTO t (k) TABLE up;
-- t.k: a.p; … + ?

-- # no literal shows, nor how many a list has
INSERT INTO w SELECT CASE p WHEN 1 THEN 2 END, CASE WHEN q IN (1, 2, 3) OR word LIKE 'secret%' THEN 1.5::int ELSE q END,
                     format('secret %s', word::varchar(3)) || E'secret' || $$secret$$::name FROM a, rich;
-- w.k: CASE a.p WHEN ? THEN ? END
-- w.x: CASE WHEN a.q = ANY (?) OR rich.word LIKE ? THEN ? ELSE a.q END
-- w.y: format(?, rich.word::character varying(3)) || ? || ?

-- # keys of JSON show, and what may be a value does not
CREATE VIEW v AS SELECT doc -> 'a' ->> 'it''s' AS x, doc #> '{b,c}' AS y, jsonb_build_object('d', word, 'e', 'secret') AS z,
  to_jsonb(c) - 'u' AS less, doc - 'secret' AS element, doc ? 'secret' AS has, doc @> '{"f": "secret"}' AS holds,
  (to_jsonb(rich) -> 'doc') - 'secret' AS inner_element, to_jsonb(c) - 'k' - 'u' AS twice, doc['g'] AS sub, jsonb_path_query_first(doc, '$.secret') AS path FROM rich, c;
-- v.x: rich.doc -> 'a' ->> 'it''s'
-- v.y: rich.doc #> ARRAY['b', 'c']
-- v.z: jsonb_build_object('d', rich.word, 'e', ?)
-- v.less: to_jsonb(c.*) - 'u'
-- v.twice: to_jsonb(c.*) - 'k' - 'u'
-- v.inner_element: (to_jsonb(rich.*) -> 'doc') - ?
-- v.element: rich.doc - ?
-- v.has: rich.doc ? ?
-- v.holds: rich.doc @> ?
-- v.sub: rich.doc['g']
-- v.path: jsonb_path_query_first(rich.doc, ?)

-- # users' functions, operators, types and fields
CREATE VIEW v AS SELECT twice(i => size) AS x, @# size AS y, (duo).two AS z, (list[1] + 1)::positive AS p, word COLLATE "C" AS w FROM rich;
-- v.x: twice(i => rich.size)
-- v.y: @# rich.size
-- v.z: (rich.duo).two
-- v.p: (rich.list[?] + ?)::positive
-- v.w: rich.word COLLATE "C"

-- # functions in FROM, subqueries as tests, and the clock
CREATE VIEW v AS SELECT e.value, n, size IN (SELECT m FROM b) AS listed, EXISTS (TABLE c) AS any, extract(year FROM now()) AS year
FROM rich, jsonb_each(doc) e, unnest(list) n;
-- v.value: (jsonb_each(rich.doc)).value
-- v.n: unnest(rich.list)
-- v.listed: rich.size = ANY (b.m)
-- v.any: EXISTS (…)
-- v.year: extract(year FROM now())

-- # odd names
INSERT INTO t (k) SELECT "a b" + "PH" FROM odd;
-- t.k: odd."a b" + odd."PH"

-- # generated columns and triggers
WITH first AS (INSERT INTO priced (net, tax) SELECT p * 2, 1 FROM a) INSERT INTO stamped (k, x) SELECT k, q FROM a;
-- priced.net: a.p * ?
-- priced.gross: a.p * ? + priced.tax
-- priced.same: a.p * ?
-- stamped.k: a.k
-- stamped.x: a.k; a.q depending on a.k = ?
-- stamped.Y: c.k
-- stamped.z: c.u
-- stamped.at: now()
-- stamped.words: …(stamped.body)
