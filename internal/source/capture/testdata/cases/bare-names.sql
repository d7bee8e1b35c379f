-- COPY and TRUNCATE are not bound, so a name that two schemas have needs the search_path
-- since: 15
CREATE SCHEMA dev; CREATE SCHEMA prod;
CREATE TABLE s (old int, new int); CREATE TABLE dev.t (v int); CREATE TABLE prod.t (v int); CREATE TABLE dev.u (v int); CREATE TABLE prod.u (v int);
INSERT INTO dev.t SELECT old FROM s; INSERT INTO prod.t SELECT old FROM s;
CREATE TABLE blank (v int); COPY blank TO '$DIR/empty';
SELECT set_config('search_path', 'prod, public', false);
TRUNCATE t;
INSERT INTO prod.t SELECT new FROM s; INSERT INTO dev.t SELECT new FROM s;
SET search_path = dev, public;
COPY t FROM '$DIR/empty';
DO $$ BEGIN COPY u FROM '$DIR/empty'; END $$;
-- expect: blank -> @empty
-- expect: s.old -> dev.t.v
-- expect: s.new -> dev.t.v
-- expect: s.new -> prod.t.v
-- expect: @empty -> dev.t
-- expect: @empty -> dev.u
