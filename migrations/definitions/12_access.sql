-- The public views and functions are open to every role that may use the schema.
-- The table _grant decides what they show.

-- The session's role. Inside our functions, current_user is their owner.
CREATE FUNCTION lineage._caller() RETURNS name
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE current_setting('role') WHEN 'none' THEN session_user ELSE current_setting('role')::name END;

CREATE FUNCTION lineage._caller_is_owner() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER
RETURN pg_has_role(lineage._caller(), current_user, 'USAGE');

CREATE OR REPLACE FUNCTION lineage.current_tenant() RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  chosen  text := nullif(current_setting('lineage.tenant', true), '');
  granted text[];
BEGIN
  IF pg_has_role(lineage._caller(), current_user, 'USAGE') THEN
    RETURN coalesce(chosen, 'default');
  END IF;
  granted := ARRAY(SELECT DISTINCT g.tenant FROM lineage._grant g
                   WHERE pg_has_role(lineage._caller(), g.role::oid, 'USAGE') ORDER BY 1);
  IF cardinality(granted) = 0 THEN
    RAISE insufficient_privilege USING
      MESSAGE = format('role %I may not read any tenant''s lineage', lineage._caller());
  END IF;
  IF chosen IS NULL AND cardinality(granted) = 1 THEN
    RETURN granted[1];
  END IF;
  IF coalesce(chosen, 'default') <> ALL (granted) THEN
    RAISE insufficient_privilege USING
      MESSAGE = CASE WHEN chosen IS NULL
        THEN format('role %I has several tenants, and none is chosen', lineage._caller())
                     ELSE format('role %I may not read the chosen tenant', lineage._caller()) END,
      HINT = format('Set lineage.tenant to one of: %s.', array_to_string(granted, ', '));
  END IF;
  RETURN coalesce(chosen, 'default');
END $$;
COMMENT ON FUNCTION lineage.current_tenant IS
  'The tenant that this session reads: lineage.tenant if set, else the role''s only tenant, else default.';
