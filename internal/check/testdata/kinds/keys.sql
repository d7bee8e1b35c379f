-- case: a constraint that an upsert names is renamed
-- verdict: BREAKS
-- schema
CREATE TABLE vote (voter int, poll int, live boolean DEFAULT true, CONSTRAINT one_vote UNIQUE (voter, poll));
-- workload
INSERT INTO vote (voter, poll) VALUES (1, 1) ON CONFLICT ON CONSTRAINT one_vote DO NOTHING;
-- change
ALTER TABLE vote RENAME CONSTRAINT one_vote TO single_vote;

-- case: a constraint gives way to an equal index
-- verdict: SAFE
-- prints: REMOVES  constraint public.vote.one_vote is dropped
-- workload
INSERT INTO vote (voter, poll) VALUES (1, 1) ON CONFLICT (voter, poll) DO NOTHING;
-- change
CREATE UNIQUE INDEX CONCURRENTLY by_poll ON vote (poll, voter);
ALTER TABLE vote DROP CONSTRAINT one_vote;

-- case: the index becomes partial
-- verdict: BREAKS
-- change
CREATE UNIQUE INDEX ON vote (voter, poll) WHERE live;
ALTER TABLE vote DROP CONSTRAINT one_vote;

-- case: the constraint becomes deferrable
-- verdict: BREAKS
-- change
ALTER TABLE vote DROP CONSTRAINT one_vote, ADD UNIQUE (voter, poll) DEFERRABLE;

-- case: a partial index that an upsert picks by a literal is dropped
-- verdict: UNKNOWN
-- schema
CREATE TABLE seat (n int, state text);
CREATE UNIQUE INDEX one_seat ON seat (n) WHERE state = 'held';
-- workload
INSERT INTO seat VALUES (1, 'held') ON CONFLICT (n) WHERE state = 'held' DO NOTHING;
-- change
DROP INDEX one_seat;

-- case: a foreign key keeps a table from being truncated
-- verdict: BREAKS
-- schema
CREATE TABLE staged (id int PRIMARY KEY);
CREATE MATERIALIZED VIEW total AS SELECT id FROM staged;
CREATE UNIQUE INDEX total_id ON total (id);
-- workload
TRUNCATE staged;
REFRESH MATERIALIZED VIEW CONCURRENTLY total;
SELECT id FROM total;
-- change
CREATE TABLE remark (staged int REFERENCES staged);

-- case: a concurrent refresh loses its index
-- verdict: BREAKS
-- change
DROP INDEX total_id;

-- case: the change reads and refreshes a materialized view
-- verdict: SAFE
-- change
REFRESH MATERIALIZED VIEW CONCURRENTLY total;
CREATE TABLE kept AS TABLE total;

-- case: a materialized view comes back with no data
-- verdict: BREAKS
-- workload
SELECT id FROM total;
-- change
DROP MATERIALIZED VIEW total;
CREATE MATERIALIZED VIEW total AS SELECT id FROM staged WITH NO DATA;
