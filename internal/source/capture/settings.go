package capture

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"headwater/internal/source/capture/serverlog"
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
	err := s.get(ctx, `SELECT current_setting('logging_collector')::boolean, current_setting('log_truncate_on_rotation')::boolean,
		current_setting('log_destination')`, nil, &l.collector, &l.truncates, &l.destination)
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

const retentionAdvice = `The server never removes its log, and captured roles add about 4 KB a statement.
Unless something else prunes it, keep the last 24 hours with:
    ALTER SYSTEM SET log_filename = 'postgresql-%H.log';
    ALTER SYSTEM SET log_rotation_age = '1h';
    ALTER SYSTEM SET log_rotation_size = 0;
    ALTER SYSTEM SET log_truncate_on_rotation = on;
    SELECT pg_reload_conf();  -- no restart is needed`

const secondCopyAdvice = `log_destination has more than jsonlog, so every record is written more than once.
If nothing reads the other copies:
    ALTER SYSTEM SET log_destination = 'jsonlog';
    SELECT pg_reload_conf();`

func (l logSettings) advice() []string {
	var advice []string
	if !l.truncates {
		advice = append(advice, retentionAdvice)
	}
	if strings.Contains(l.destination, ",") {
		advice = append(advice, secondCopyAdvice)
	}
	return advice
}

// check reads the installation's status, and reports the settings that are gone.
// Without a JSON log there is nothing to follow, so that is an error.
func (f *follower) check(ctx context.Context) (*status, error) {
	f.nextCheck = time.Now().Add(checkEvery)
	now, err := f.source.status(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := f.source.logSettings(ctx)
	if err != nil {
		return nil, err
	}
	if missing := settings.missing(); missing != nil {
		f.metrics.missing.Set(float64(len(now.Missing) + len(missing.Statements)))
		return nil, missing
	}
	f.metrics.missing.Set(float64(len(now.Missing)))
	if missing := strings.Join(now.Missing, "; "); missing != f.missing {
		if f.missing = missing; missing != "" {
			slog.Warn("settings of capture were removed, so statements may go unseen; 'ingest capture install' puts them back", "missing", missing)
		}
	}
	if f.zone == nil || f.zoneName != now.TimeZone {
		f.zone, f.zoneName = serverlog.NewZone(now.TimeZone), now.TimeZone
	}
	return now, nil
}

func (f *follower) noteRoles(now *status) {
	f.replayer.Nested = make(map[string]bool, len(now.Roles))
	for role, mode := range now.Roles {
		f.replayer.Nested[role] = mode == "nested"
	}
}
