-- The schema and its tables. Every statement of the installation can be repeated.

DO $$
BEGIN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RAISE 'capture install needs a superuser, and % is not one', current_user;
    END IF;
    -- Its functions run as a superuser, so nobody else may own what they use.
    IF EXISTS (SELECT FROM pg_namespace n JOIN pg_roles r ON r.oid = n.nspowner
               WHERE n.nspname = 'headwater_capture'
                 AND (NOT r.rolsuper OR to_regclass('headwater_capture.installation') IS NULL)) THEN
        RAISE 'schema headwater_capture exists, but was not made by capture install or is not owned by a superuser'
            USING HINT = 'Rename or drop it.';
    END IF;
END $$;

CREATE SCHEMA IF NOT EXISTS headwater_capture;
COMMENT ON SCHEMA headwater_capture IS 'Lineage capture. Remove it with: ingest capture uninstall';

CREATE TABLE IF NOT EXISTS headwater_capture.installation (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version      int NOT NULL,
    token        uuid NOT NULL DEFAULT gen_random_uuid(),
    database     name NOT NULL DEFAULT current_database(),
    -- Where the log stood at install: the first capture run starts there.
    installed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    log_file     text,
    log_offset   bigint
);

CREATE TABLE IF NOT EXISTS headwater_capture.role_settings (
    role     name,
    setting  text,
    value    text NOT NULL,
    -- What uninstall puts back. Null where the role had no value of its own.
    previous text,
    PRIMARY KEY (role, setting)
);

-- Always empty: see note_header().
CREATE UNLOGGED TABLE IF NOT EXISTS headwater_capture.scratch ();

DO $$
BEGIN
    IF EXISTS (SELECT FROM headwater_capture.installation WHERE version > {{.Version}}) THEN
        RAISE 'capture was installed here by a newer Headwater' USING HINT = 'Use that version or a later one.';
    END IF;
END $$;
