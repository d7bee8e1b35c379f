-- A foreign key's action and the end of a transaction fire triggers too
CREATE TABLE basket (id int PRIMARY KEY); CREATE TABLE item (basket int REFERENCES basket ON DELETE CASCADE, sku text);
CREATE TABLE added (sku text); CREATE TABLE removed (sku text);
CREATE FUNCTION note_added() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO added VALUES (NEW.sku); RETURN NULL; END $$;
CREATE FUNCTION note_removed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO removed VALUES (OLD.sku); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER note_added AFTER INSERT ON item INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_added();
CREATE TRIGGER note_removed AFTER DELETE ON item FOR EACH ROW EXECUTE FUNCTION note_removed();
BEGIN; INSERT INTO basket VALUES (1); INSERT INTO item VALUES (1, 'a'); COMMIT;
DELETE FROM basket WHERE id = 1;
-- expect: item.sku -> added.sku
-- expect: item.sku -> removed.sku
