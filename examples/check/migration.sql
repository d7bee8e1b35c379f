ALTER TABLE customers DROP COLUMN fax;
ALTER TABLE tickets RENAME COLUMN changed TO changed_at;
ALTER TABLE tickets ADD COLUMN country text;
