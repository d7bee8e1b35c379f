-- A BEFORE trigger on one partition counts for the root, until it is dropped
-- since: 15
CREATE TABLE s (a int); CREATE TABLE set (k int, v int) PARTITION BY LIST (k); CREATE TABLE set_1 PARTITION OF set DEFAULT;
CREATE TABLE unset (k int, v int) PARTITION BY LIST (k); CREATE TABLE unset_1 PARTITION OF unset DEFAULT;
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := (SELECT max(a) FROM s); RETURN NEW; END $$;
CREATE TRIGGER fill BEFORE INSERT ON set_1 FOR EACH ROW EXECUTE FUNCTION fill();
CREATE TRIGGER fill BEFORE INSERT ON unset_1 FOR EACH ROW EXECUTE FUNCTION fill();
DROP TRIGGER fill ON unset_1;
INSERT INTO set (k) SELECT a FROM s; INSERT INTO unset (k) SELECT a FROM s;
-- expect: s.a -> set.k
-- expect: s.a -> unset.k
-- expect: s.a -> set.v
