-- case: the default partition is dropped
-- verdict: UNKNOWN
-- prints: public.p loses public.p_rest
-- schema
CREATE TABLE p (k int) PARTITION BY LIST (k);
CREATE TABLE p_1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p_rest PARTITION OF p DEFAULT;
CREATE TABLE h (k int) PARTITION BY HASH (k);
CREATE TABLE h_0 PARTITION OF h FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE h_1 PARTITION OF h FOR VALUES WITH (MODULUS 2, REMAINDER 1);
-- workload
INSERT INTO p VALUES (2);
INSERT INTO h SELECT generate_series(1, 20);
-- change
DROP TABLE p_rest;

-- case: a partition of a hash is detached
-- verdict: UNKNOWN
-- change
ALTER TABLE h DETACH PARTITION h_1;

-- case: a partition of a list goes, and the default takes its rows
-- verdict: SAFE
-- prints: CHANGES  public.p loses public.p_1
-- change
DROP TABLE p_1;

-- case: the default partition is replaced, and another added
-- verdict: SAFE
-- prints: no findings
-- change
DROP TABLE p_rest;
CREATE TABLE p_other PARTITION OF p DEFAULT;
CREATE TABLE p_3 PARTITION OF p FOR VALUES IN (3);

-- case: a list loses a value that rows may have
-- verdict: UNKNOWN
-- prints: its rows may find no partition
-- schema
CREATE TABLE l (k text) PARTITION BY LIST (k);
CREATE TABLE l_a PARTITION OF l FOR VALUES IN ('a', 'b');
CREATE TABLE l_c PARTITION OF l FOR VALUES IN ('c');
CREATE TABLE e (at timestamptz) PARTITION BY RANGE (at);
CREATE TABLE e_2000 PARTITION OF e FOR VALUES FROM ('2000-01-01') TO ('2001-01-01');
CREATE TABLE e_2001 PARTITION OF e FOR VALUES FROM ('2001-01-01') TO ('2002-01-01');
CREATE TABLE e_now PARTITION OF e FOR VALUES FROM ('2002-01-01') TO ('2900-01-01');
CREATE TABLE e_later PARTITION OF e FOR VALUES FROM ('2900-01-01') TO (MAXVALUE);
CREATE TABLE n (k int) PARTITION BY RANGE (k);
CREATE TABLE n_0 PARTITION OF n FOR VALUES FROM (0) TO (10);
CREATE TABLE n_1 PARTITION OF n FOR VALUES FROM (10) TO (20);
INSERT INTO n VALUES (15);
-- workload
INSERT INTO l VALUES ('a');
INSERT INTO e VALUES (now());
UPDATE n SET k = 5;
-- change
ALTER TABLE l DETACH PARTITION l_a;

-- case: a list's partition is split
-- verdict: SAFE
-- change
DROP TABLE l_a;
CREATE TABLE l_x PARTITION OF l FOR VALUES IN ('a');
CREATE TABLE l_y PARTITION OF l FOR VALUES IN ('b', 'd');

-- case: the oldest ranges of time are retired
-- verdict: SAFE
-- prints: CHANGES  public.e loses public.e_2000 and 1 other
-- change
DROP TABLE e_2000, e_2001;

-- case: the range of the present goes with them
-- verdict: UNKNOWN
-- change
DROP TABLE e_2000, e_2001, e_now;

-- case: a range of time goes from the middle
-- verdict: UNKNOWN
-- may work
-- change
DROP TABLE e_2001;

-- case: ranges are merged
-- verdict: SAFE
-- change
DROP TABLE e_2001, e_now;
CREATE TABLE e_both PARTITION OF e FOR VALUES FROM ('2001-01-01') TO ('2900-01-01');

-- case: an update moves rows into a range of numbers that goes
-- verdict: UNKNOWN
-- change
DROP TABLE n_0;
INSERT INTO n VALUES (15);

-- case: an old partition goes from a table that a query of another may stand for
-- verdict: SAFE
-- schema
CREATE TABLE visit (id int, day date) PARTITION BY RANGE (day);
CREATE TABLE visit_2000 PARTITION OF visit FOR VALUES FROM ('2000-01-01') TO ('2001-01-01');
CREATE TABLE visit_later PARTITION OF visit FOR VALUES FROM ('2001-01-01') TO (MAXVALUE);
CREATE TABLE guest (id int);
-- workload
SELECT g.id FROM guest g;
-- change
DROP TABLE visit_2000;

-- case: one partition requires a column that an insert leaves out
-- verdict: UNKNOWN
-- prints: null value in column "id" of relation "visit_later"
-- workload
INSERT INTO visit (day) VALUES ('2020-01-01');
-- change
DELETE FROM visit;
ALTER TABLE visit_later ALTER id SET NOT NULL;
