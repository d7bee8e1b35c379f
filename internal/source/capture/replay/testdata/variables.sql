-- The logged trees alone take a value through a temporary table, a variable and a trigger
CREATE TABLE s (a int); CREATE TABLE t (v int); CREATE TABLE audit (v int);
INSERT INTO s VALUES (1);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (NEW.v); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION audit();
CREATE TEMP TABLE work AS SELECT a FROM s;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT a FROM work LOOP INSERT INTO t VALUES (r.a); END LOOP; END $$;
-- gives: put s
-- gives: put t
-- gives: put audit
-- gives: t.v -> audit.v
-- gives: s.a -> t.v
