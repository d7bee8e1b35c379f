-- The names of tables that have several, such as a path and a name in a catalog. All
-- that is stored of such a table stands under one of them, which has a row too.
CREATE TABLE lineage._synonym (
  key        uuid PRIMARY KEY,  -- the address of this name
  principal  uuid NOT NULL,     -- the address of the name under which the table is stored
  tenant     text NOT NULL,
  namespace  text NOT NULL,
  catalog    text,
  database   text,
  name       text NOT NULL,
  shared     boolean NOT NULL,  -- of a principal: tables of different names have had its location
  loose_name text               -- the whole name, if its principal is worked out from a catalog and may change
);
CREATE INDEX _synonym_by_principal ON lineage._synonym (principal);
CREATE INDEX _synonym_by_last_part ON lineage._synonym (tenant, (lower(name) COLLATE "C"));
CREATE INDEX _synonym_loose ON lineage._synonym (tenant) WHERE loose_name IS NOT NULL;

-- The names in a PostgreSQL server that none of its known tables has.
CREATE INDEX _object_unmet ON lineage._object (tenant)
WHERE live AND id IS NULL AND starts_with(namespace, 'postgres://');

ALTER TABLE lineage._synonym ENABLE ROW LEVEL SECURITY;
