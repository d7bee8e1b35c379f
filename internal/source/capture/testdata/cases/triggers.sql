-- Triggers, deferred ones too
-- since: 15
CREATE TABLE door (who text); CREATE TABLE visitor (name text); CREATE TABLE audit (who text); CREATE TABLE seen (who text); CREATE TABLE late (who text);
INSERT INTO visitor VALUES ('a'), ('b');
CREATE FUNCTION by_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (NEW.who); RETURN NEW; END $$;
CREATE FUNCTION by_statement() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen SELECT who FROM door; RETURN NULL; END $$;
CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO late SELECT who FROM seen; RETURN NULL; END $$;
CREATE TRIGGER a BEFORE INSERT ON door FOR EACH ROW EXECUTE FUNCTION by_row();
CREATE TRIGGER b AFTER INSERT ON door EXECUTE FUNCTION by_statement();
CREATE CONSTRAINT TRIGGER c AFTER INSERT ON door INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION at_commit();
INSERT INTO door SELECT name FROM visitor;
-- expect: visitor.name -> door.who
-- expect: door.who -> seen.who
-- expect: seen.who -> late.who
-- expect: door.who -> audit.who
