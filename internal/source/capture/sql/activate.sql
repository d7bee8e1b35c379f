-- Switch capture on.

-- Take back what default privileges gave. Only the readers of earlier installs keep theirs.
DO $$
DECLARE
    grantee regrole;
BEGIN
    FOR grantee IN
        SELECT DISTINCT a.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) a
        WHERE a.grantee NOT IN (0, d.defaclrole) AND NOT EXISTS (SELECT FROM headwater_capture.installation)
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA headwater_capture FROM %1$s;
            REVOKE ALL ON ALL TABLES IN SCHEMA headwater_capture FROM %1$s;
            REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM %1$s', grantee);
    END LOOP;
END $$;
REVOKE ALL ON SCHEMA headwater_capture FROM PUBLIC;
REVOKE ALL ON ALL TABLES IN SCHEMA headwater_capture FROM PUBLIC;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM PUBLIC;
-- The tables hold no secret, and pg_dump fails for a role that cannot read them.
GRANT USAGE ON SCHEMA headwater_capture TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA headwater_capture TO PUBLIC;
{{- if .Reader}}
GRANT EXECUTE ON FUNCTION
    headwater_capture.status, headwater_capture.log_files, headwater_capture.log_stamp,
    headwater_capture.read_log, headwater_capture.outcomes, headwater_capture.mark,
    headwater_capture.relations, headwater_capture.routines,
    headwater_capture.describe_tables, headwater_capture.describe_functions
    TO {{identifier .Reader}};
{{- end}}
{{range .Roles}}
SELECT headwater_capture.capture_role({{literal .}}, {{not $.TopLevelOnly}});
{{- end}}

DO $$
BEGIN
    DELETE FROM headwater_capture.role_settings s WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = s.role)
        AND NOT EXISTS (SELECT FROM headwater_capture.captured_roles() c
                        WHERE c.role NOT IN (SELECT role FROM headwater_capture.role_settings));
    UPDATE headwater_capture.installation SET version = {{.Version}};
    IF NOT FOUND THEN
        INSERT INTO headwater_capture.installation (version, log_file, log_offset)
        SELECT {{.Version}}, max(name), max(size) FROM headwater_capture.log_files() WHERE open;
        PERFORM headwater_capture.log_catalog();
    END IF;
END $$;
