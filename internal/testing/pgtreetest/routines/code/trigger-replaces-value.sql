-- A BEFORE trigger replaces a value. A string in its body looks like the start of a comment
CREATE TABLE rate (cur text, usd numeric); CREATE TABLE upload (cur text, amount numeric); CREATE TABLE priced (cur text, amount numeric);
INSERT INTO rate VALUES ('EUR', 1.1); INSERT INTO upload VALUES ('EUR', 10);
CREATE FUNCTION price() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  RAISE DEBUG 'image/*';
  NEW.amount := (SELECT usd FROM rate WHERE cur = NEW.cur); /* looked up */
  RETURN NEW;
END $$;
CREATE TRIGGER price BEFORE INSERT ON priced FOR EACH ROW EXECUTE FUNCTION price();
INSERT INTO priced SELECT cur, amount FROM upload;
-- expect: upload.cur -> priced.cur
-- expect: rate.usd -> priced.amount
