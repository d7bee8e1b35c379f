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

-- case: a partition of a list is retired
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
