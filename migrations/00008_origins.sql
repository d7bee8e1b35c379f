-- From here on, a migration holds only tables and their rows. Views, functions and
-- types are in definitions/.

-- Origins, and values that pass through tables.

ALTER TABLE lineage._object
  -- Retires the jobs of its ID and of its name alike, so a reader has to test it.
  ADD COLUMN rebuilt_before bytea NOT NULL DEFAULT '',
  ADD COLUMN scope_marks    jsonb,                      -- from a job's scope to the mark that retires it, in hex
  ADD COLUMN altered        boolean NOT NULL DEFAULT false,  -- a column has been dropped or renamed
  ADD COLUMN seen_at        bytea NOT NULL DEFAULT '';  -- the newest stamp of anything said of it

ALTER TABLE lineage._job
  ADD COLUMN origin      text NOT NULL DEFAULT 'native',
  ADD COLUMN scope       text NOT NULL DEFAULT 'native',  -- the origin, and the producer's job if it has one
  ADD COLUMN rank        smallint NOT NULL DEFAULT 21,    -- of jobs with one pair, those of the highest speak for it
  ADD COLUMN expressions jsonb,                           -- by a written column's #ID, or else its .name
  ADD COLUMN outdated_at timestamptz,                     -- set where a replay of its statement gives another shape
  -- The rest is for jobs that follow values. pgstore/bridge.go explains it.
  ADD COLUMN runs        bytea,                           -- when it ran; null once it can give no more bridges
  -- For the index. One that named runs itself would be rewritten at every repeat.
  ADD COLUMN has_runs    boolean GENERATED ALWAYS AS (runs IS NOT NULL) STORED,
  ADD COLUMN fill        text,
  ADD COLUMN bridge      smallint;                        -- 1 for a bridge, 2 for a remnant

ALTER TABLE lineage._edge
  ADD COLUMN dormant    boolean NOT NULL DEFAULT false,   -- it counts again only if a dropped table comes back
  ADD COLUMN fills      text[],                           -- what its source held, if that was a work table
  ADD COLUMN reused     boolean NOT NULL DEFAULT false,   -- that table has since been filled from elsewhere
  ADD COLUMN carrier    uuid,                             -- it counts as having read this object too,
  ADD COLUMN carried_at bytea;                            -- at this moment

-- True of the pieces that are stored now, and of no later one.
ALTER TABLE lineage._run_piece ADD COLUMN outdated boolean NOT NULL DEFAULT true;
ALTER TABLE lineage._run_piece ALTER COLUMN outdated SET DEFAULT false;

-- A row with this is no job's. It is a run's overwrite of the scope that it names, or
-- with '' its drop, and its stamp is a mark. pgstore/runs_undo.go explains it.
ALTER TABLE lineage._run_job ADD COLUMN ends text;

-- So that a walk passes over the edges of every earlier build without reading them.
ALTER TABLE lineage._edge DROP CONSTRAINT _edge_by_target,
  ADD CONSTRAINT _edge_by_target PRIMARY KEY (target, shape, ordinal, dormant);
DROP INDEX lineage._edge_by_source, lineage._edge_by_heir;
CREATE INDEX _edge_by_source ON lineage._edge (source, dormant);
CREATE INDEX _edge_by_heir ON lineage._edge (heir, dormant) WHERE heir IS NOT NULL;

CREATE INDEX _job_following ON lineage._job (target) WHERE has_runs;
CREATE INDEX _edge_by_carrier ON lineage._edge (carrier) WHERE carrier IS NOT NULL;

-- The newest time at which a source listed all the objects that a server has in a database.
CREATE TABLE lineage._snapshot (
  tenant    text NOT NULL,
  key       uuid NOT NULL,                                -- a hash of the next three
  namespace text NOT NULL,
  database  text NOT NULL,
  server    text NOT NULL,                                -- what the IDs of its objects begin with
  taken_at  timestamptz NOT NULL,
  PRIMARY KEY (tenant, key)
);

-- What a user has had removed. Null matches anything.
CREATE TABLE lineage._forgotten (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant           text NOT NULL,
  namespace        text,
  origin           text,
  target           uuid,
  target_column    text[],                                -- its ID, or '', and its name
  sources          uuid[],
  source_column    text[],
  forgotten_before bytea NOT NULL
);
CREATE INDEX _forgotten_by_target ON lineage._forgotten (target);

-- All that is left of a purged object or a withdrawal once its tombstone is gone: its
-- address or handle, and the first 16 bytes of its last stamp. They are packed, since a
-- nightly rebuild adds one for each table. An entry's first byte chooses its row.
CREATE TABLE lineage._grave (
  bucket  smallint PRIMARY KEY,
  newest  bytea NOT NULL DEFAULT '',
  entries bytea NOT NULL DEFAULT ''
);
INSERT INTO lineage._grave (bucket) SELECT generate_series(0, 255);

ALTER TABLE lineage._snapshot ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._forgotten ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._grave ENABLE ROW LEVEL SECURITY;

-- The origins of what is stored. Capture and bind are told as history/origin.go tells
-- their old events. Only OpenLineage and Databend give an edge a handle.
UPDATE lineage._job SET origin = CASE
  WHEN from_runs THEN 'openlineage'
  WHEN process ->> 'evidence' = 'unexecuted' AND process ->> 'query_id' ~ '^(job|dataset):' THEN 'openlineage'
  WHEN handle IS NOT NULL THEN 'databend'
  -- A streaming job's snapshot is stored at once, under its run's ID and its job's namespace/name.
  WHEN process ->> 'query_id' ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' AND process ->> 'application' LIKE '%/%'
    AND process @> '{"user_name": null, "query_parameterized_hash": null, "query_duration_ms": null}'
    AND EXISTS (SELECT FROM lineage._object o WHERE o.key = target AND o.id IS NULL) THEN 'openlineage'
  WHEN process ->> 'application' = 'ingest bind' AND starts_with(process ->> 'query_id', 'bind:') THEN 'bind'
  WHEN process ->> 'query_id' ~ '^([0-9a-f]{8}\.[0-9a-f]+-[0-9]+|reconcile-[0-9A-Za-z]+|carry-over|rename-database)$'
    THEN 'capture'
  ELSE 'native' END;

UPDATE lineage._job SET
  process = process || jsonb_build_object('origin', origin),
  rank = CASE origin WHEN 'openlineage' THEN 17 WHEN 'bind' THEN 18 ELSE 21 END,
  scope = CASE
    WHEN origin = 'openlineage' THEN concat_ws(' ', origin, process ->> 'application')
    -- A Substrait plan left no trace of itself. Its rebuilds go on retiring what may be
    -- its own, and a native one that ran retires every scope anyway.
    WHEN origin = 'native' AND process ->> 'evidence' <> 'unexecuted' THEN 'substrait'
    ELSE origin END;

-- A declaration's gaps are now withdrawn with its edges, whose stamp they share.
UPDATE lineage._job gaps SET handle = edges.handle FROM lineage._job edges
WHERE gaps.origin = 'openlineage' AND gaps.gap_reasons IS NOT NULL AND edges.handle IS NOT NULL
  AND (gaps.tenant, gaps.stamp) = (edges.tenant, edges.stamp);

UPDATE lineage._run_job SET process = process || '{"origin": "openlineage"}';

-- What an origin gives now has a shape of its own. These rows keep the one that they had.
UPDATE lineage._job SET outdated_at = last_seen WHERE origin <> 'native';
CREATE INDEX _job_outdated ON lineage._job (target, outdated_at) WHERE outdated_at IS NOT NULL;

-- An event dated more than a day ahead outranks every later one. Its marks are lifted,
-- and what it wrote counts as no newer than the rest. A stamp starts with its time, in
-- microseconds, and with the top bit set.
CREATE TABLE lineage._clock AS
SELECT future, int8send((extract(epoch FROM future) * 1e6)::bigint | (1::bigint << 63)) AS future_mark,
       coalesce((SELECT max(last_seen) FROM lineage._job WHERE last_seen <= now()), now()) AS newest
FROM (SELECT now() + interval '1 day') ahead(future);

DELETE FROM lineage._withdrawal USING lineage._clock WHERE withdrawn_before > future_mark;
DELETE FROM lineage._run_piece USING lineage._clock WHERE event_time > future;
UPDATE lineage._offset SET last_event_time = newest FROM lineage._clock WHERE last_event_time > future;
UPDATE lineage._tenant_partition SET last_event_time = newest FROM lineage._clock WHERE last_event_time > future;

-- The mark falls back to the newest rebuild that is still stored.
WITH lifted AS (
  UPDATE lineage._object o
  SET retired_before = coalesce((SELECT substr(j.stamp, 1, length(j.stamp) - 10) FROM lineage._job j
                                 WHERE j.target = o.key AND j.kind > 1 AND j.stamp < future_mark
                                 ORDER BY j.stamp DESC LIMIT 1), '')
  FROM lineage._clock WHERE o.retired_before > future_mark
  RETURNING o.key, o.retired_before)
UPDATE lineage._job j SET retired = false FROM lifted
WHERE j.target = lifted.key AND j.stamp >= lifted.retired_before
  AND NOT EXISTS (SELECT FROM lineage._withdrawal w WHERE w.handle = j.handle AND j.stamp < w.withdrawn_before);

UPDATE lineage._job SET first_seen = least(first_seen, newest) FROM lineage._clock WHERE last_seen > future;
UPDATE lineage._job SET
  last_seen = first_seen, outdated_at = NULL,
  stamp = overlay(stamp PLACING int8send((extract(epoch FROM first_seen) * 1e6)::bigint | (1::bigint << 63)) FROM 1),
  process = process || jsonb_build_object(
    'updated_on', to_char(first_seen AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'))
FROM lineage._clock WHERE last_seen > future;

UPDATE lineage._run_job r SET (last_seen, stamp, process) = (j.last_seen, j.stamp, j.process)
FROM lineage._clock, lineage._job j WHERE r.last_seen > future AND (j.target, j.shape) = (r.target, r.shape);

DROP TABLE lineage._clock;
