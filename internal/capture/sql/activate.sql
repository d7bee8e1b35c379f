-- Switch capture on.

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM PUBLIC;
{{- if .Reader}}
GRANT USAGE ON SCHEMA headwater_capture TO {{identifier .Reader}};
GRANT EXECUTE ON FUNCTION
    headwater_capture.status, headwater_capture.log_files, headwater_capture.log_stamp,
    headwater_capture.read_log, headwater_capture.outcomes, headwater_capture.mark,
    headwater_capture.relations, headwater_capture.describe_tables, headwater_capture.describe_functions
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
