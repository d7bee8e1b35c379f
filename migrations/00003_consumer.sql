-- +goose Up
-- +goose StatementBegin

CREATE TABLE lineage._offset (
  topic           text NOT NULL,
  partition       integer NOT NULL,
  topic_id        uuid NOT NULL,    -- zero where the broker reports none
  next_offset     bigint NOT NULL,
  leader_epoch    integer NOT NULL,
  last_event_time timestamptz,
  updated_at      timestamptz NOT NULL,
  PRIMARY KEY (topic, partition)
) WITH (fillfactor = 30);

-- The partitions that have carried a tenant's events, which are all that its readers see.
CREATE TABLE lineage._tenant_partition (
  tenant          text NOT NULL,
  topic           text NOT NULL,
  partition       integer NOT NULL,
  last_event_time timestamptz NOT NULL,
  PRIMARY KEY (tenant, topic, partition)
) WITH (fillfactor = 30);

CREATE TABLE lineage._dead_letter (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant       text,                -- null where the record does not tell
  topic        text NOT NULL,
  partition    integer NOT NULL,
  topic_id     uuid NOT NULL,
  "offset"     bigint NOT NULL,
  class        text NOT NULL,
  reason       text NOT NULL,
  payload      bytea NOT NULL,
  payload_size integer NOT NULL,    -- before it was cut
  settings     bytea,               -- the consumer's; null for records that were never read
  stored_at    timestamptz NOT NULL DEFAULT now()
);
-- Reading a log again adds no letter. A log that was cut may give an offset to another record.
CREATE UNIQUE INDEX _dead_letter_by_position ON lineage._dead_letter (topic, partition, topic_id, "offset", sha256(payload));
CREATE INDEX _dead_letter_by_age ON lineage._dead_letter (stored_at);

CREATE TABLE lineage._heartbeat (
  key            uuid PRIMARY KEY,  -- a hash of the next three
  tenant         text NOT NULL,
  namespace      text NOT NULL,
  source         text NOT NULL,
  last_heartbeat timestamptz NOT NULL,
  due_by         timestamptz
);

ALTER TABLE lineage._offset ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._tenant_partition ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._dead_letter ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._heartbeat ENABLE ROW LEVEL SECURITY;

CREATE VIEW lineage.progress WITH (security_barrier) AS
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

CREATE VIEW lineage.dead_letters WITH (security_barrier) AS
SELECT topic, partition, "offset", reason, payload, class, payload_size, stored_at, tenant, id
FROM lineage._dead_letter
WHERE (SELECT lineage._caller_is_owner()) OR tenant = (SELECT lineage.current_tenant());
COMMENT ON VIEW lineage.dead_letters IS
  'Records that could not be stored, and why. The schema''s owner sees those of every tenant, and those of none.';
COMMENT ON COLUMN lineage.dead_letters.payload IS 'The record, or its first MiB. Read it with encode(payload, ''escape'').';

CREATE VIEW lineage.sources WITH (security_barrier) AS
SELECT namespace, source, last_heartbeat, due_by
FROM lineage._heartbeat
WHERE tenant = (SELECT lineage.current_tenant());
COMMENT ON VIEW lineage.sources IS 'Producers that send heartbeats. One that is past due_by has gone silent.';
COMMENT ON COLUMN lineage.sources.due_by IS 'Null for a producer that stopped on purpose.';

GRANT SELECT ON lineage.progress, lineage.dead_letters, lineage.sources TO PUBLIC;

-- +goose StatementEnd
