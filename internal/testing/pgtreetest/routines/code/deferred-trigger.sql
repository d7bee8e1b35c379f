-- A trigger waits for the end of the transaction
CREATE TABLE parcel (label text); CREATE TABLE sent (label text);
CREATE FUNCTION note_sent() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO sent VALUES (NEW.label); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER note_sent AFTER INSERT ON parcel INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_sent();
BEGIN; INSERT INTO parcel VALUES ('a'); COMMIT;
-- expect: parcel.label -> sent.label
