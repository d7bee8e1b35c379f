-- A view, a default and a TRUNCATE set off functions that write
CREATE TABLE patient (name text, ward text, bed text); INSERT INTO patient VALUES ('a', 'b', 'c');
CREATE TABLE seen (name text); CREATE TABLE census (ward text); CREATE TABLE last_beds (bed text);
CREATE FUNCTION note_seen(s text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen VALUES (s); RETURN true; END $$;
CREATE VIEW watched AS SELECT 1 AS one FROM patient WHERE note_seen(name);
SELECT * FROM watched;
CREATE FUNCTION take_census() RETURNS int LANGUAGE plpgsql AS $$ BEGIN INSERT INTO census SELECT ward FROM patient; RETURN 0; END $$;
CREATE TABLE round (day int, taken int DEFAULT take_census());
INSERT INTO round (day) VALUES (1);
CREATE FUNCTION keep_beds() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO last_beds SELECT bed FROM patient; RETURN NULL; END $$;
CREATE TRIGGER keep_beds BEFORE TRUNCATE ON round EXECUTE FUNCTION keep_beds();
TRUNCATE round;
-- expect: patient.name -> seen.name
-- expect: patient.ward -> census.ward
-- expect: patient.bed -> last_beds.bed
