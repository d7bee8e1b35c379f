-- A value that a function pastes into dynamic SQL must not pass for a constant
-- since: 15
CREATE TABLE s (a int); CREATE TABLE t (v int);
INSERT INTO s VALUES (1);
DO $$ DECLARE r record; BEGIN FOR r IN SELECT a FROM s LOOP EXECUTE format('INSERT INTO t VALUES (%L)', r.a); END LOOP; END $$;
-- expect: gap t
