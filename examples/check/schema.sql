-- The database of a help desk.
CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, country text, fax text);
CREATE TABLE tickets (
  id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers, subject text, changed timestamptz
);

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.changed := now();
  RETURN NEW;
END $$;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON tickets FOR EACH ROW EXECUTE FUNCTION touch();
