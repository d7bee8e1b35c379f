-- A foreign key's action fires a trigger of a table that the statement does not name
CREATE TABLE basket (id int PRIMARY KEY); CREATE TABLE item (basket int REFERENCES basket ON DELETE CASCADE, sku text); CREATE TABLE removed (sku text);
CREATE FUNCTION note_removed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO removed VALUES (OLD.sku); RETURN NULL; END $$;
CREATE TRIGGER note_removed AFTER DELETE ON item FOR EACH ROW EXECUTE FUNCTION note_removed();
INSERT INTO basket VALUES (1); INSERT INTO item VALUES (1, 'a');
DELETE FROM basket WHERE id = 1;
-- expect: item.sku -> removed.sku
