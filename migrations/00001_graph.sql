-- +goose Up
-- +goose StatementBegin

-- Names that begin with an underscore are internal, and may change in any release.
--
-- An address is a 128-bit hash of a tenant, a namespace, and an ID or a name.
-- A stamp is a bytea that sorts as events are ordered. What is stamped below a
-- mark (retired_before and the like) no longer holds.

-- One row for each address. Every catalog change ends here, and not in an edge.
CREATE TABLE lineage._object (
  key            uuid PRIMARY KEY,
  name_key       uuid,              -- the address of its current name
  live           boolean NOT NULL,
  holds_name     boolean NOT NULL,  -- ID-addressed, and what is addressed to name_key is its own
  is_alias       boolean NOT NULL,  -- a name that an ID-addressed object has held, and so no object
  tenant         text NOT NULL,
  namespace      text NOT NULL,
  domain         text NOT NULL,
  id             text,
  catalog        text,
  database       text,
  name           text,              -- null while only the ID is known
  qualified      text,              -- the name as answers write it
  column_ids     text[] COLLATE "C" NOT NULL,  -- '' for a column that goes by name
  column_names   text[] COLLATE "C" NOT NULL,
  column_masks   boolean[] NOT NULL,
  ended_at       timestamptz,       -- when it was last stored as dropped or as an alias
  dropped_as_of  bytea,             -- the mark that a purge as of its drop would set
  purged_before  bytea NOT NULL,
  retired_before bytea NOT NULL,
  state          bytea NOT NULL     -- the writer's clocks, from which the rest follows
) WITH (fillfactor = 70, toast_tuple_target = 8160);
CREATE INDEX _object_by_name ON lineage._object (name_key, holds_name);
CREATE INDEX _object_by_last_part ON lineage._object (tenant, (lower(name) COLLATE "C"));
-- A qualified name can outgrow a B-tree entry.
CREATE INDEX _object_by_qualified ON lineage._object USING spgist (qualified);

-- A job is one way of writing one target: every statement that gives it the same
-- edges, or the same gaps. A repeat changes this row alone.
CREATE TABLE lineage._job (
  target      uuid NOT NULL,
  shape       uuid NOT NULL,        -- a hash of all that a repeat leaves alone
  first_seen  timestamptz NOT NULL,
  last_seen   timestamptz NOT NULL,
  handle      uuid,                 -- by which its producer may withdraw it
  kind        smallint NOT NULL,    -- see _kind_name
  retired     boolean NOT NULL,
  whole       boolean NOT NULL,     -- none of its edges has been removed
  from_runs   boolean NOT NULL,     -- it lasts only while _run_job has a row for it
  tenant      text NOT NULL,
  namespace   text NOT NULL,
  target_name text NOT NULL,        -- as captured
  gap_ids     text[] COLLATE "C",
  gap_names   text[] COLLATE "C",   -- null for a gap of the whole target
  gap_reasons text[],
  stamp       bytea NOT NULL,
  process     jsonb NOT NULL,
  PRIMARY KEY (target, shape)
) WITH (fillfactor = 70);
CREATE INDEX _job_by_handle ON lineage._job (handle) WHERE handle IS NOT NULL;
CREATE INDEX _job_by_target_name ON lineage._job USING spgist (target_name);

-- What one job takes from one source. Names are as captured. Arrays of one
-- group run in parallel, and an array of IDs is null where no column has one.
CREATE TABLE lineage._edge (
  target           uuid NOT NULL,
  shape            uuid NOT NULL,
  source           uuid NOT NULL,
  heir             uuid,            -- the name that takes the edge once its source is dropped
  ordinal          integer NOT NULL,
  flow             smallint,        -- the strongest of its pairs; see _flow_name
  object_only      boolean NOT NULL, -- direct even without pairs
  follows_rebuilds boolean NOT NULL,
  first_seen       timestamptz,     -- of the older copies that collection removed
  source_namespace text NOT NULL,
  source_name      text NOT NULL,
  source_ids       text[] COLLATE "C",
  source_columns   text[] COLLATE "C",
  target_ids       text[] COLLATE "C",
  target_columns   text[] COLLATE "C",
  flows            smallint[],
  indirect_ids     text[] COLLATE "C",
  indirect_columns text[] COLLATE "C", -- null for a relation that gives no column
  indirect_flows   smallint[],
  CONSTRAINT _edge_by_target PRIMARY KEY (target, shape, ordinal)
) WITH (toast_tuple_target = 8160);
CREATE INDEX _edge_by_source ON lineage._edge (source);
CREATE INDEX _edge_by_heir ON lineage._edge (heir) WHERE heir IS NOT NULL;
CREATE INDEX _edge_by_source_name ON lineage._edge USING spgist (source_name);

CREATE TABLE lineage._withdrawal (
  handle           uuid PRIMARY KEY,
  withdrawn_before bytea NOT NULL,
  stored_at        timestamptz NOT NULL
);

-- The events of runs, which say what a run did only when taken together.
CREATE TABLE lineage._run_piece (
  run        uuid NOT NULL,
  digest     uuid NOT NULL,
  event_time timestamptz NOT NULL,
  stored_at  timestamptz NOT NULL,
  tenant     text NOT NULL,
  payload    bytea NOT NULL,
  PRIMARY KEY (run, digest)
);

-- What each run gave a job, so that a late piece can take it back. The zero
-- run stands for all those whose pieces have been collected.
CREATE TABLE lineage._run_job (
  run       uuid NOT NULL,
  target    uuid NOT NULL,
  shape     uuid NOT NULL,
  last_seen timestamptz NOT NULL,
  stamp     bytea NOT NULL,
  process   jsonb NOT NULL,
  PRIMARY KEY (run, target, shape)
);
CREATE INDEX _run_job_by_job ON lineage._run_job (target, shape, stamp);

-- With no policy, these stay closed even to a role that is granted every table.
ALTER TABLE lineage._object ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._job ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._edge ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._withdrawal ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._run_piece ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._run_job ENABLE ROW LEVEL SECURITY;

-- Of two codes, the greater outranks the other.
CREATE FUNCTION lineage._kind_name(kind smallint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE kind WHEN 1 THEN 'DML' WHEN 2 THEN 'CTAS' WHEN 3 THEN 'CREATE_VIEW' END;

CREATE FUNCTION lineage._flow_name(flow smallint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE flow WHEN 1 THEN 'IDENTITY' WHEN 2 THEN 'TRANSFORMATION' WHEN 3 THEN 'AGGREGATION'
                 WHEN 4 THEN 'FILTER' WHEN 5 THEN 'JOIN' WHEN 6 THEN 'GROUP_BY'
                 WHEN 7 THEN 'SORT' WHEN 8 THEN 'REFERENCE' END;

-- Where a captured column stands among an object's current ones, or null if it
-- is gone. Names count only where one of the two sides has no ID.
CREATE FUNCTION lineage._position(ids text[], names text[], id text, name text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(array_position(ids, id),
                CASE WHEN id IS NULL OR ids[array_position(names, name)] = ''
                     THEN array_position(names, name) END);

CREATE FUNCTION lineage._status(replaced boolean, masked boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN replaced THEN 'REPLACED' WHEN masked THEN 'MASKED' ELSE 'ACTIVE' END;

-- A stored process names its own kind as the edge's.
CREATE FUNCTION lineage._process(process jsonb, newest_kind smallint, edge_kind smallint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN newest_kind = edge_kind THEN process
            ELSE process || jsonb_build_object('edge_kind', lineage._kind_name(edge_kind)) END;

-- +goose StatementEnd
