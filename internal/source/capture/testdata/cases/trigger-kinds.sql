-- INSTEAD OF, transition tables, OLD, COPY, and a trigger that a foreign key's cascade fires
-- since: 15
CREATE TABLE upload (a int, b int); INSERT INTO upload VALUES (1, 2);
CREATE TABLE base (x int); CREATE VIEW facade AS SELECT x + 0 AS shown FROM base;
CREATE FUNCTION redirect() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO base VALUES (NEW.shown); RETURN NEW; END $$;
CREATE TRIGGER r INSTEAD OF INSERT ON facade FOR EACH ROW EXECUTE FUNCTION redirect();
INSERT INTO facade SELECT a FROM upload;
CREATE TABLE batch (v int); CREATE TABLE batch_log (v int);
CREATE FUNCTION log_batch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO batch_log SELECT v FROM fresh; RETURN NULL; END $$;
CREATE TRIGGER l AFTER INSERT ON batch REFERENCING NEW TABLE AS fresh EXECUTE FUNCTION log_batch();
COPY (SELECT 1) TO '$DIR/one'; COPY batch FROM '$DIR/one';
CREATE TABLE head (id int PRIMARY KEY); CREATE TABLE part (id int REFERENCES head ON DELETE CASCADE, v int); CREATE TABLE grave (v int);
CREATE FUNCTION bury() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO grave VALUES (OLD.v); RETURN OLD; END $$;
CREATE TRIGGER b BEFORE DELETE ON part FOR EACH ROW EXECUTE FUNCTION bury();
INSERT INTO head VALUES (1); INSERT INTO part VALUES (1, 1); DELETE FROM head WHERE id = 1;
-- expect: base.x -> facade.shown
-- expect: upload.a -> base.x
-- expect: batch.v -> batch_log.v
-- expect: @one -> batch
-- expect: part.v -> grave.v
