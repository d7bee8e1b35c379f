-- Gives all that is stored under some names to their principals, and removes their objects.
CREATE FUNCTION lineage._move_to_principals(names uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  s record;
BEGIN
  FOR s IN SELECT key, principal FROM lineage._synonym WHERE key = ANY (names) AND key <> principal LOOP
    -- Of a job that was moved before and has been repeated since, the newer copy stays.
    UPDATE lineage._job j SET first_seen = twin.first_seen FROM lineage._job twin
    WHERE j.target IN (s.key, s.principal) AND twin.target IN (s.key, s.principal) AND twin.shape = j.shape
      AND twin.first_seen < j.first_seen AND j.shape IN (SELECT shape FROM lineage._job WHERE target = s.key);
    PERFORM lineage._remove_jobs(ARRAY(
      SELECT CASE WHEN moved.stamp < j.stamp THEN moved.ctid ELSE j.ctid END
      FROM lineage._job j JOIN lineage._job moved ON (moved.target, moved.shape) = (s.principal, j.shape)
      WHERE j.target = s.key));

    UPDATE lineage._job j
    SET target = s.principal,
        retired = j.retired OR EXISTS (
          SELECT FROM lineage._object o
          WHERE o.key = s.principal
            AND j.stamp < greatest(o.retired_before, o.purged_before, decode(o.scope_marks ->> j.scope, 'hex')))
    WHERE j.target = s.key;
    UPDATE lineage._edge SET target = s.principal WHERE target = s.key;
    UPDATE lineage._edge SET source = s.principal WHERE source = s.key;
    UPDATE lineage._edge SET heir = s.principal WHERE heir = s.key;

    WITH taken AS (DELETE FROM lineage._run_job WHERE target = s.key RETURNING *)
    INSERT INTO lineage._run_job (run, target, shape, last_seen, stamp, process, ends)
    SELECT run, s.principal, shape, last_seen, stamp, process, ends FROM taken
    ON CONFLICT DO NOTHING;

    UPDATE lineage._use SET object = s.principal, name_key = s.principal WHERE object = s.key;
    UPDATE lineage._annotation SET object = s.principal, name_key = s.principal
    WHERE object = s.key OR object = s.principal AND name_key = s.key;
    UPDATE lineage._forgotten SET target = s.principal WHERE target = s.key;
    DELETE FROM lineage._object WHERE key = s.key;
  END LOOP;
END $$;
