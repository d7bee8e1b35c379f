-- Makes an extension that needs a superuser, and then disarms it. These functions are all
-- that the sandbox's role can have a superuser do, so they take names and no SQL.
CREATE FUNCTION pg_catalog.headwater_create_extension(extension name, target name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
  control record;
  required name;
BEGIN
  IF EXISTS (SELECT FROM pg_extension WHERE extname = extension) THEN
    RETURN;
  END IF;
  SELECT v.* INTO STRICT control
  FROM pg_available_extensions e JOIN pg_available_extension_versions v ON (v.name, v.version) = (e.name, e.default_version)
  WHERE e.name = extension;
  FOREACH required IN ARRAY COALESCE(control.requires, '{}') LOOP
    PERFORM headwater_create_extension(required, target);
  END LOOP;
  target := COALESCE(control.schema, target);

  -- The extension's script runs as a superuser, with its schema and those of the extensions that it
  -- requires on the path. There, a function or a table that the sandbox's role made could be taken
  -- for one of its own.
  IF NOT headwater_holds_users_objects(target) AND NOT EXISTS (
    SELECT FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
    WHERE e.extname = ANY (control.requires) AND headwater_holds_users_objects(n.nspname)
  ) THEN
    EXECUTE format('CREATE EXTENSION %I', extension) || COALESCE(' SCHEMA ' || quote_ident(NULLIF(target, control.schema)), '');
  ELSIF control.relocatable AND control.requires IS NULL THEN
    EXECUTE format('CREATE SCHEMA headwater_staging; CREATE EXTENSION %1$I SCHEMA headwater_staging;
                    ALTER EXTENSION %1$I SET SCHEMA %2$I; DROP SCHEMA headwater_staging', extension, target);
  ELSE
    RAISE insufficient_privilege USING MESSAGE = format('extension "%s" needs a superuser', extension);
  END IF;

  -- A function that reaches a file or a server is volatile. Its body goes, and its signature stays, so that
  -- its callers still bind. Those that serve types, indexes and triggers take or give a pseudo-type.
  UPDATE pg_proc p
  SET prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql'), probin = NULL,
      prosrc = CASE WHEN p.oid IN (SELECT fdwvalidator FROM pg_foreign_data_wrapper) THEN 'BEGIN END'
                    ELSE format('BEGIN RAISE insufficient_privilege USING MESSAGE = %L; END',
                                format('%s() of extension %s is not run in a rehearsal', p.proname, extension)) END
  FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
  WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e' AND e.extname = extension
    AND p.provolatile = 'v' AND p.prokind IN ('f', 'p')
    AND (p.prosecdef OR p.prolang NOT IN (SELECT oid FROM pg_language WHERE lanpltrusted))
    AND NOT p.proargtypes::oid[] && '{internal,cstring}'::regtype[]::oid[]
    AND p.prorettype <> ALL ('{internal,cstring,trigger,event_trigger,language_handler}'::regtype[]);

  UPDATE pg_event_trigger SET evtenabled = 'D';
  UPDATE pg_extension SET extowner = (SELECT oid FROM pg_roles WHERE rolname = session_user) WHERE extname = extension;
  UPDATE pg_foreign_data_wrapper SET fdwowner = (SELECT oid FROM pg_roles WHERE rolname = session_user)
  WHERE fdwowner = (SELECT oid FROM pg_roles WHERE rolname = current_user);
END
$body$;

-- Has a publication take the tables of a schema, or with a null those of the whole database.
CREATE FUNCTION pg_catalog.headwater_publish(publication name, schema name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
BEGIN
  IF schema IS NULL THEN
    UPDATE pg_publication SET puballtables = true WHERE pubname = publication;
  ELSE
    EXECUTE format('ALTER PUBLICATION %I ADD TABLES IN SCHEMA %I', publication, schema);
  END IF;
END
$body$;

CREATE FUNCTION pg_catalog.headwater_holds_users_objects(schema name) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $body$
  SELECT EXISTS (
    SELECT FROM pg_depend d JOIN pg_namespace n ON n.oid = d.refobjid
    WHERE d.refclassid = 'pg_namespace'::regclass AND n.nspname = schema
      AND d.classid NOT IN ('pg_extension'::regclass, 'pg_default_acl'::regclass, 'pg_publication_namespace'::regclass)
      -- An extension's own objects belong to a superuser, and no role of the sandbox is one.
      AND (d.classid, d.objid) IN (
        SELECT classid, objid FROM pg_shdepend JOIN pg_roles owner ON owner.oid = refobjid
        WHERE deptype = 'o' AND NOT owner.rolsuper AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())))
$body$;
