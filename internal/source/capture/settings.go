package capture

import (
	"context"
	"strings"
)

// ServerSettings returns the settings that a source server needs.
func ServerSettings() map[string]string {
	return map[string]string{"logging_collector": "on", "log_destination": "jsonlog"}
}

// A SettingsError says which server settings are missing, and how to add them.
type SettingsError struct {
	// Statements are to be run by a superuser.
	Statements []string
	Restart    bool
}

func (e *SettingsError) Error() string {
	then := "SELECT pg_reload_conf();  -- no restart is needed"
	if e.Restart {
		then = "-- then restart the server: logging_collector needs that"
	}
	return "the source server does not write the log that capture reads. As a superuser, run:\n    " +
		strings.Join(e.Statements, "\n    ") + "\n    " + then
}

// logSettings are those of the server's settings that any role may read.
type logSettings struct {
	collector, truncates bool
	destination          string
}

func (s *database) logSettings(ctx context.Context) (logSettings, error) {
	var l logSettings
	err := s.get(ctx, `SELECT current_setting('logging_collector')::boolean,
		current_setting('log_truncate_on_rotation')::boolean, current_setting('log_destination')`,
		nil, &l.collector, &l.truncates, &l.destination)
	return l, err
}

// missing returns nil if the server writes a JSON log.
func (l logSettings) missing() *SettingsError {
	e := &SettingsError{Restart: !l.collector}
	if !l.collector {
		e.Statements = append(e.Statements, "ALTER SYSTEM SET logging_collector = on;")
	}
	if !strings.Contains(strings.ToLower(l.destination), "jsonlog") {
		destinations := strings.TrimPrefix(l.destination+",jsonlog", ",")
		e.Statements = append(e.Statements, "ALTER SYSTEM SET log_destination = "+literal(destinations)+";")
	}
	if len(e.Statements) == 0 {
		return nil
	}
	return e
}
