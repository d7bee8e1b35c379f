-- A second call logs nothing, and still carries its own arguments. So does a trigger that fires again
-- since: 15
CREATE TABLE form (city text, phone text, mail text); CREATE TABLE jotted (v text); CREATE TABLE noted (v text);
INSERT INTO form VALUES ('a', 'b', 'c');
CREATE FUNCTION jot(v text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO jotted VALUES (v); END $$;
SELECT jot(city) FROM form;
SELECT jot(phone) FROM form;
CREATE PROCEDURE note(v text) LANGUAGE sql AS $$ INSERT INTO noted VALUES (v) $$;
DO $$ DECLARE v text; BEGIN SELECT city INTO v FROM form; CALL note(v); END $$;
DO $$ DECLARE v text; BEGIN SELECT mail INTO v FROM form; CALL note(v); END $$;
CREATE TABLE front (v text); CREATE TABLE back (v text); CREATE TABLE copied (v text);
CREATE FUNCTION copy_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO copied VALUES (NEW.v); RETURN NULL; END $$;
CREATE TRIGGER c AFTER INSERT ON front FOR EACH ROW EXECUTE FUNCTION copy_row();
CREATE TRIGGER c AFTER INSERT ON back FOR EACH ROW EXECUTE FUNCTION copy_row();
INSERT INTO front VALUES ('x'); INSERT INTO back VALUES ('x');
DELETE FROM copied;
INSERT INTO back VALUES ('y');
-- expect: form.city -> jotted.v
-- with plans: form.phone -> jotted.v
-- without plans: form.phone -> jotted.v UNVERIFIED
-- expect: form.city -> noted.v
-- expect: form.mail -> noted.v
-- with plans: back.v -> copied.v
-- without plans: back.v -> copied.v UNVERIFIED
