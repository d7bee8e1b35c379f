CREATE OR REPLACE VIEW lineage.objects WITH (security_barrier) AS
SELECT qualified AS object, domain, namespace, id, CASE WHEN live THEN 'ACTIVE' ELSE 'DROPPED' END AS status,
       catalog, database, name
FROM lineage._object
WHERE tenant = (SELECT lineage.current_tenant()) AND name IS NOT NULL AND NOT is_alias;
COMMENT ON VIEW lineage.objects IS 'Every table, view and stage under its current name, dropped ones included.';
COMMENT ON COLUMN lineage.objects.id IS 'The engine''s ID, or null for an object that is known by its name.';
COMMENT ON COLUMN lineage.objects.status IS 'ACTIVE or DROPPED.';

CREATE OR REPLACE VIEW lineage.columns WITH (security_barrier) AS
SELECT o.qualified AS object, c.name COLLATE "default" AS column_name, nullif(c.id, '') COLLATE "default" AS column_id,
       c.masked, o.namespace, c.position::integer AS position
FROM lineage._object o, unnest(o.column_names, o.column_ids, o.column_masks) WITH ORDINALITY c(name, id, masked, position)
WHERE o.tenant = (SELECT lineage.current_tenant()) AND o.live;
COMMENT ON VIEW lineage.columns IS 'The current columns of live objects.';
COMMENT ON COLUMN lineage.columns.column_id IS 'The engine''s ID, or null for a column that is known by its name.';
