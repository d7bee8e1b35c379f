CREATE OR REPLACE VIEW lineage.objects WITH (security_barrier) AS
SELECT qualified AS object, domain, namespace, id, CASE WHEN live THEN 'ACTIVE' ELSE 'DROPPED' END AS status,
       catalog, database, name,
       (SELECT a.description FROM lineage._placed_annotation a WHERE a.object_key = o.key AND a.description IS NOT NULL
        ORDER BY lineage._description_rank(a.origin), a.stamp DESC LIMIT 1) AS description,
       (SELECT a.owner FROM lineage._placed_annotation a WHERE a.object_key = o.key AND a.owner IS NOT NULL
        ORDER BY lineage._description_rank(a.origin), a.stamp DESC LIMIT 1) AS owner
FROM lineage._object o
WHERE tenant = (SELECT lineage.current_tenant()) AND name IS NOT NULL AND NOT is_alias;
COMMENT ON VIEW lineage.objects IS 'Every table, view and stage under its current name, dropped ones included.';
COMMENT ON COLUMN lineage.objects.id IS 'The engine''s ID, or null for an object that is known by its name.';
COMMENT ON COLUMN lineage.objects.description IS 'From dbt, else from COMMENT ON, else from another producer. So is owner.';
COMMENT ON COLUMN lineage.objects.status IS 'ACTIVE or DROPPED.';

CREATE OR REPLACE VIEW lineage.columns WITH (security_barrier) AS
SELECT o.qualified AS object, c.name COLLATE "default" AS column_name, nullif(c.id, '') COLLATE "default" AS column_id,
       c.masked, o.namespace, c.position::integer AS position,
       said.types ->> c.position::text AS data_type, said.descriptions ->> c.position::text AS description
FROM lineage._object o,
-- These are worked out once for each object, and only if they are selected. They map
-- positions to texts. Of equal keys an object keeps the last, so the best comes last.
LATERAL (
  SELECT (SELECT jsonb_object_agg(place, u.text ORDER BY lineage._type_rank(a.origin) DESC, a.stamp)
          FROM lineage._placed_annotation a, unnest(a.column_ids, a.column_names, a.column_types) u(id, name, text),
               lineage._annotated_position(o.column_ids, o.column_names, u.id, u.name) place
          WHERE a.object_key = o.key AND u.text IS NOT NULL AND place IS NOT NULL) AS types,
         (SELECT jsonb_object_agg(place, u.text ORDER BY lineage._description_rank(a.origin) DESC, a.stamp)
          FROM lineage._placed_annotation a,
               unnest(a.column_ids, a.column_names, a.column_descriptions) u(id, name, text),
               lineage._annotated_position(o.column_ids, o.column_names, u.id, u.name) place
          WHERE a.object_key = o.key AND u.text IS NOT NULL AND place IS NOT NULL) AS descriptions
  OFFSET 0) said,
unnest(o.column_names, o.column_ids, o.column_masks) WITH ORDINALITY c(name, id, masked, position)
WHERE o.tenant = (SELECT lineage.current_tenant()) AND o.live;
COMMENT ON VIEW lineage.columns IS 'The current columns of live objects.';
COMMENT ON COLUMN lineage.columns.column_id IS 'The engine''s ID, or null for a column that is known by its name.';
COMMENT ON COLUMN lineage.columns.data_type IS 'As the engine writes it, or null where no source has said.';
