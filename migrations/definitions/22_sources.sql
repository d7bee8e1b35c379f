-- How much the store's sources have seen, and what they know they missed.

CREATE OR REPLACE VIEW lineage.sources WITH (security_barrier) AS
SELECT namespace, source, last_heartbeat, due_by, origin, database, read_up_to,
       -- Capture may gain a role, of which its older heartbeats saw nothing. So only its newest counts.
       CASE WHEN origin = 'capture' THEN readers_since
            WHEN readers_since IS NOT NULL THEN (SELECT max(lower(stretch)) FROM unnest(watched) stretch)
       END AS readers_since,
       roles, calls, bound_calls, caveats
FROM lineage._heartbeat
WHERE tenant = (SELECT lineage.current_tenant()) AND last_heartbeat > coalesce(retired_at, '-infinity');
COMMENT ON VIEW lineage.sources IS 'Producers that send heartbeats. One that is past due_by has gone silent.';
COMMENT ON COLUMN lineage.sources.due_by IS 'Null for a producer that stopped on purpose.';
COMMENT ON COLUMN lineage.sources.read_up_to IS 'All that happened in its database before this time has been sent.';
COMMENT ON COLUMN lineage.sources.readers_since IS
  'Since when it has seen every query, but for short breaks. Null if it sees no readers.';
COMMENT ON COLUMN lineage.sources.roles IS 'The roles whose queries it sees, or null for all.';
COMMENT ON COLUMN lineage.sources.caveats IS 'What it may miss all the same.';
COMMENT ON COLUMN lineage.sources.bound_calls IS 'Those of the calls whose uses it could work out.';

-- The short form of a key, for people to read and type.
CREATE FUNCTION lineage._short_id(key uuid) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN left(replace(key::text, '-', ''), 16);

CREATE OR REPLACE VIEW lineage.blind_spots WITH (security_barrier) AS
SELECT lineage._short_id(b.key) AS id, b.namespace, b.since, b.until, b.reason, b.database, b.origin
FROM lineage._blind_spot b
WHERE b.tenant = (SELECT lineage.current_tenant())
  AND b.until > now() - interval '35 days'
  AND b.until > coalesce(b.cleared_through, '-infinity')
  -- What capture missed is known all the same if scan watched that database throughout.
  AND NOT EXISTS (
    SELECT FROM lineage._heartbeat scan
    WHERE b.origin = 'capture' AND scan.origin = 'scan'
      AND (scan.tenant, scan.namespace, scan.database) = (b.tenant, b.namespace, b.database)
      AND scan.roles IS NULL AND scan.read_up_to >= b.until
      AND scan.watched @> tstzrange(b.since, b.until, '[]'));
COMMENT ON VIEW lineage.blind_spots IS
  'Stretches of history that are known to be missing. One is listed until it is cleared, or for 35 days after its end.';
COMMENT ON COLUMN lineage.blind_spots.namespace IS 'Null where records of any namespace may have been lost.';
COMMENT ON COLUMN lineage.blind_spots.since IS 'Null where the start is unknown.';
COMMENT ON COLUMN lineage.blind_spots.database IS 'Null where it holds for the whole namespace.';
