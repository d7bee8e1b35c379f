ALTER TABLE customers DROP COLUMN fax;
ALTER TABLE tickets RENAME COLUMN changed TO changed_at;
ALTER TABLE tickets ADD COLUMN caller_country text;
CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN NEW.changed_at := now(); RETURN NEW; END $$;
