package source

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/extractor"
	"headwater/history/plan"
	"headwater/lineage"
)

// ParseDSN reads the connection string of a source database. The server shows the application's name.
func ParseDSN(dsn, application string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		// The parser's error may quote a password.
		return nil, errors.New("the source is not a valid connection string: expected postgres://user@host:port/database")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 30*time.Second)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["standard_conforming_strings"] = "on"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], application)
	return config, nil
}

// HasGap reports whether a plan gives one, so that its event needs the tables that its text names.
func HasGap(p *plan.Plan) bool {
	found, err := extractor.Extract(p)
	return err != nil || slices.ContainsFunc(found.Targets, func(t lineage.Target) bool { return len(t.Gaps) > 0 })
}
