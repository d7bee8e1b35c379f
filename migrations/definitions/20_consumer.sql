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

CREATE OR REPLACE VIEW lineage.dead_letters WITH (security_barrier) AS
SELECT topic, partition, "offset", reason, payload, class, payload_size, stored_at, tenant, id
FROM lineage._dead_letter
WHERE (SELECT lineage._caller_is_owner()) OR tenant = (SELECT lineage.current_tenant());
COMMENT ON VIEW lineage.dead_letters IS
  'Records that could not be stored, and why. The schema''s owner sees those of every tenant, and those of none.';
COMMENT ON COLUMN lineage.dead_letters.payload IS 'The record, or its first MiB. Read it with encode(payload, ''escape'').';
