-- Writes to a partition are its root's. A table that was loaded and then attached feeds the root, and the root one that is detached
-- since: 15
CREATE TABLE feed (day int, a int, b int, c int);
CREATE TABLE fact (day int, v int) PARTITION BY LIST (day);
CREATE TABLE fact_1 PARTITION OF fact FOR VALUES IN (1);
CREATE TABLE fact_2 PARTITION OF fact FOR VALUES IN (2);
INSERT INTO fact_1 (v) SELECT a FROM feed;
TRUNCATE fact_2;
INSERT INTO fact (v) SELECT b FROM feed;
CREATE TABLE fact_3 (v int, day int);
INSERT INTO fact_3 (v) SELECT c FROM feed;
ALTER TABLE fact ATTACH PARTITION fact_3 FOR VALUES IN (3);
ALTER TABLE fact RENAME v TO value;
CREATE VIEW first AS SELECT value FROM fact_1;
CREATE VIEW second AS SELECT value FROM fact_2;
ALTER TABLE fact DETACH PARTITION fact_2;
CREATE TABLE log (v int) PARTITION BY LIST (v); CREATE TABLE log_1 (v int);
COPY log_1 FROM PROGRAM 'true';
ALTER TABLE log ATTACH PARTITION log_1 DEFAULT;
-- expect: gap log_1
-- expect: log_1.v -> log.v
-- expect: feed.a -> fact.value
-- expect: feed.b -> fact.value
-- expect: feed.c -> fact_3.value
-- expect: fact_3.value -> fact.value
-- expect: fact_3.day -> fact.day
-- expect: fact.value -> first.value
-- expect: fact_2.value -> second.value
-- expect: fact.value -> fact_2.value
-- expect: fact.day -> fact_2.day
