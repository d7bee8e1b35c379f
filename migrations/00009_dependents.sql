-- Who names a column, and how much each source has seen.

-- A dependent is a query, or an object of a catalog or a dbt project. The columns
-- from origin to stamp are those of the newest event that stated it.
CREATE TABLE lineage._dependent (
  key           uuid PRIMARY KEY,      -- a hash of the next seven, and of a query's origin
  tenant        text NOT NULL,
  namespace     text NOT NULL,
  database      text NOT NULL,
  kind          text NOT NULL,
  name          text NOT NULL,
  user_name     text,
  application   text,
  origin        text NOT NULL,
  schema_name   text,
  server        text NOT NULL,
  ended         boolean NOT NULL,
  query_text    text,
  version       text,
  gaps          text[] NOT NULL,
  named_tables  text[] NOT NULL,
  rebuilds      uuid,                  -- the address of the table that it fills anew
  rebuilds_name uuid,                  -- the address of the name by which it does
  stated_at     timestamptz NOT NULL,
  stamp         bytea NOT NULL,
  uses_hash     uuid NOT NULL,         -- of the uses last stored, so that a repeat need not touch them
  first_seen    timestamptz NOT NULL,
  last_seen     timestamptz NOT NULL,
  calls         bigint,                -- this and the next two are null but for a query
  longest_pause interval,
  call_history  bytea,                 -- the readings from which those follow
  digests       text[]                 -- of a dbt model's columns
) WITH (fillfactor = 70);
CREATE INDEX _dependent_by_database ON lineage._dependent (tenant, namespace, database, kind);
CREATE INDEX _dependent_by_routine_name ON lineage._dependent (name) WHERE kind = 'routine';
CREATE INDEX _dependent_with_gaps ON lineage._dependent (key) WHERE gaps <> '{}';
CREATE INDEX _job_with_gaps ON lineage._job (target) WHERE gap_reasons IS NOT NULL;
CREATE INDEX _dependent_by_rebuild ON lineage._dependent (rebuilds_name) WHERE rebuilds_name IS NOT NULL;

-- What one dependent names of one relation. The arrays run in parallel.
CREATE TABLE lineage._use (
  dependent    uuid NOT NULL,
  shape        uuid NOT NULL,          -- a hash of the rest
  object       uuid NOT NULL,          -- the relation's address
  name_key     uuid NOT NULL,          -- the address of the name that it had
  own          boolean NOT NULL,
  column_ids   text[] COLLATE "C",     -- null where no column has an ID
  column_names text[] COLLATE "C",     -- an element is null where no column is named
  hows         text[] NOT NULL,
  PRIMARY KEY (dependent, shape)
);
CREATE INDEX _use_by_object ON lineage._use (object);
CREATE INDEX _use_by_name ON lineage._use (name_key);

-- A dependent calls a routine, which is a dependent too.
CREATE TABLE lineage._call (
  caller  uuid NOT NULL,
  routine uuid NOT NULL,
  PRIMARY KEY (caller, routine)
);
CREATE INDEX _call_by_routine ON lineage._call (routine);

-- The dependents that match a row here, and were last stated before its time, have
-- ended: a snapshot lacked them, or a user had them forgotten. Null matches anything.
CREATE TABLE lineage._dependent_cutoff (
  key          uuid PRIMARY KEY,
  tenant       text NOT NULL,
  namespace    text,
  database     text,
  kind         text,
  server       text,
  origin       text,
  ended_before timestamptz NOT NULL
);
CREATE INDEX _dependent_cutoff_by_database ON lineage._dependent_cutoff (tenant, database);

CREATE TABLE lineage._blind_spot (
  key             uuid PRIMARY KEY,
  tenant          text NOT NULL,
  namespace       text,                -- null where records of any namespace were lost
  database        text,
  origin          text,
  since           timestamptz,
  until           timestamptz NOT NULL,
  reason          text NOT NULL,
  cleared_through timestamptz          -- it counts again if it lasts past this time
);

ALTER TABLE lineage._heartbeat
  ADD COLUMN origin       text,
  ADD COLUMN database     text,
  ADD COLUMN read_up_to   timestamptz,
  ADD COLUMN readers_since timestamptz,                          -- as the newest heartbeat has it
  ADD COLUMN watched      tstzmultirange NOT NULL DEFAULT '{}',  -- when it saw readers, with short breaks closed
  ADD COLUMN epoch        text,
  ADD COLUMN caveats      text[],
  ADD COLUMN roles        text[],
  ADD COLUMN calls        bigint,
  ADD COLUMN bound_calls  bigint,
  ADD COLUMN retired_at   timestamptz;                           -- it is not shown until it beats after this

ALTER TABLE lineage._dead_letter
  ADD COLUMN namespace    text,
  ADD COLUMN named_tables text[] NOT NULL DEFAULT '{}';

-- A heartbeat from the future would hide every later one, and its source's silence.
DELETE FROM lineage._heartbeat WHERE last_heartbeat > now() + interval '1 day';

-- Records that Kafka deleted unread may have been those of any tenant on their topic.
INSERT INTO lineage._blind_spot (key, tenant, until, reason)
SELECT DISTINCT encode(substr(sha256(convert_to(format('lost %s %s', d.id, t.tenant), 'UTF8')), 1, 16), 'hex')::uuid,
       t.tenant, d.stored_at, format('topic %s, partition %s: %s', d.topic, d.partition, d.reason)
FROM lineage._dead_letter d JOIN lineage._tenant_partition t USING (topic)
WHERE d.class = 'lost';

ALTER TABLE lineage._dependent ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._use ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._call ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._dependent_cutoff ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._blind_spot ENABLE ROW LEVEL SECURITY;
