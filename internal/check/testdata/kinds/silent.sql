-- case: a subquery falls back on the outer column
-- verdict: BREAKS
-- silent: SELECT count(*) FROM basket WHERE id IN (SELECT id FROM refund)
-- prints: it would read public.basket.id in place of public.refund.id
-- schema
CREATE TABLE basket (id int, total int);
CREATE TABLE refund (id int, why text);
INSERT INTO basket VALUES (1, 1);
INSERT INTO refund VALUES (2, 'x');
-- workload
SELECT total FROM basket WHERE id IN (SELECT id FROM refund);
-- change
ALTER TABLE refund RENAME id TO basket_id;

-- case: a new column beside a subquery that qualifies its names
-- verdict: SAFE
-- workload
SELECT b.total FROM basket b WHERE EXISTS (SELECT * FROM refund r WHERE r.id = b.total);
-- change
ALTER TABLE refund ADD total int;

-- case: a natural join gains a column
-- verdict: BREAKS
-- silent: SELECT count(*) FROM a NATURAL JOIN b
-- schema
CREATE TABLE a (id int, site int, made date);
CREATE TABLE b (id int, site int, title text);
INSERT INTO a VALUES (1, 1, '2020-01-01');
INSERT INTO b VALUES (1, 1, 't'), (1, 2, 'u');
-- workload
SELECT title FROM a NATURAL JOIN b;
SELECT id, title FROM a JOIN b USING (id) ORDER BY id;
-- change
ALTER TABLE b ADD made date;

-- case: a natural join loses a column
-- verdict: BREAKS
-- silent: SELECT count(*) FROM a NATURAL JOIN b
-- change
ALTER TABLE a DROP site;

-- case: one side of a join widens
-- verdict: SAFE
-- change
ALTER TABLE b ALTER id TYPE bigint;

-- case: VALUES go by position, and a column goes
-- verdict: BREAKS
-- silent: SELECT count(third) FROM pos
-- schema
CREATE TABLE pos (first int, second int, third int);
-- workload
INSERT INTO pos VALUES (1, 2);
-- change
ALTER TABLE pos DROP second;

-- case: VALUES go by position, and a column is renamed
-- verdict: SAFE
-- change
ALTER TABLE pos RENAME second TO other;
ALTER TABLE pos DROP third;
ALTER TABLE pos ADD fourth text;

-- case: a star fills another table, and shifts
-- verdict: BREAKS
-- silent: SELECT count(y) FROM cold
-- schema
CREATE TABLE hot (x int, y int, z int);
CREATE TABLE cold (x int, y int, z int);
INSERT INTO hot VALUES (1, NULL, 3);
-- workload
INSERT INTO cold SELECT * FROM hot;
-- change
ALTER TABLE hot DROP y;

-- case: a star fills another table, and grows
-- verdict: BREAKS
-- change
ALTER TABLE hot ADD w int;

-- case: both tables of a star change alike
-- verdict: SAFE
-- workload
INSERT INTO cold SELECT * FROM hot;
SELECT * FROM hot UNION TABLE cold;
-- change
ALTER TABLE hot DROP y, ADD w int;
ALTER TABLE cold DROP y, ADD w int;

-- case: the sides of a UNION lose different columns
-- verdict: BREAKS
-- silent: SELECT * FROM hot UNION TABLE cold
-- workload
SELECT * FROM hot UNION TABLE cold;
-- change
ALTER TABLE hot DROP y;
ALTER TABLE cold DROP z;

-- case: ORDER BY a position under a star
-- verdict: BREAKS
-- silent: SELECT * FROM hot ORDER BY 2
-- workload
SELECT * FROM hot ORDER BY 2;
-- change
ALTER TABLE hot DROP x;

-- case: aliases go by position
-- verdict: BREAKS
-- silent: SELECT second FROM hot AS h (first, second)
-- workload
SELECT second FROM hot AS h (first, second);
-- change
ALTER TABLE hot DROP x;

-- case: GROUP BY takes a new column for an alias
-- verdict: BREAKS
-- silent: SELECT 1 AS bucket FROM hot GROUP BY bucket
-- workload
SELECT x / 10 AS bucket FROM hot GROUP BY bucket, x;
-- change
ALTER TABLE hot ADD bucket serial;
INSERT INTO hot (x) VALUES (1);
