CREATE OR REPLACE VIEW lineage.progress WITH (security_barrier) AS
SELECT o.topic, o.partition, o.next_offset,
       CASE WHEN (SELECT lineage._caller_is_owner()) THEN o.last_event_time ELSE t.last_event_time END AS last_event_time,
       o.updated_at
FROM lineage._offset o
LEFT JOIN lineage._tenant_partition t
  ON t.tenant = (SELECT lineage.current_tenant()) AND (t.topic, t.partition) = (o.topic, o.partition)
WHERE t.tenant IS NOT NULL OR (SELECT lineage._caller_is_owner());
COMMENT ON VIEW lineage.progress IS
  'How far each Kafka partition has been stored. A reader sees the partitions that have carried its tenant''s events.';
COMMENT ON COLUMN lineage.progress.next_offset IS 'The first offset that is not yet stored.';

-- A record too broken to name its tenant may have been that of any tenant on its topic.
-- Their gates must see it, but not what its reason quotes.
CREATE OR REPLACE VIEW lineage.dead_letters WITH (security_barrier) AS
SELECT d.topic, d.partition, d."offset",
       CASE WHEN caller.is_owner OR d.tenant IS NOT NULL THEN d.reason
            ELSE 'the record does not say whose it is' END AS reason,
       CASE WHEN caller.is_owner THEN d.payload END AS payload,
       d.class, d.payload_size, d.stored_at, d.tenant, d.id,
       CASE WHEN caller.is_owner OR d.tenant IS NOT NULL THEN d.namespace END AS namespace,
       CASE WHEN caller.is_owner OR d.tenant IS NOT NULL THEN d.named_tables ELSE '{}' END AS named_tables
FROM lineage._dead_letter d, (SELECT lineage._caller_is_owner() OFFSET 0) caller(is_owner)
WHERE caller.is_owner OR d.tenant = (SELECT lineage.current_tenant())
   OR d.tenant IS NULL AND d.class NOT IN ('wrong_tenant', 'lost') AND d.topic IN (
        SELECT t.topic FROM lineage._tenant_partition t WHERE t.tenant = (SELECT lineage.current_tenant()));
COMMENT ON VIEW lineage.dead_letters IS
  'Records that could not be stored, and why. The schema''s owner sees those of every tenant.';
COMMENT ON COLUMN lineage.dead_letters.payload IS
  'The record, or its first MiB. Read it with encode(payload, ''escape''). Null but for the schema''s owner.';
COMMENT ON COLUMN lineage.dead_letters.namespace IS 'Null unless all that it concerns is known to be in one.';
COMMENT ON COLUMN lineage.dead_letters.named_tables IS
  'The tables that it names, by the last part of their names. Empty where they are unknown.';
