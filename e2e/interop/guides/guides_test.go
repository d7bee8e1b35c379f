//go:build interop

// Package guides_test runs the commands of docs/guides as they are written.
package guides_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	shopSQL = `
		CREATE TABLE customers (id int, email text);
		CREATE TABLE orders (id int, cents int, discount int);
		CREATE VIEW mailing AS SELECT md5(email) AS email_hash FROM customers;
		CREATE SCHEMA marts;
		CREATE VIEW marts.audience AS SELECT email_hash FROM mailing`
	localStack = "ingest dev --data-dir ~/headwater"
	withStack  = "set -a; . ~/headwater/env; set +a"
)

// given holds what each guide expects its reader to have.
var given = map[string]func(*reader){
	"check.md": func(r *reader) {
		r.db.Owner(r.read("examples/check/schema.sql"))
		r.db.App(strings.Split(r.read("examples/check/workload.sql"), ";")...)
		r.write("migration.sql", r.read("examples/check/migration.sql"))
		r.env = append(r.env, "HEADWATER_MIN_WATCH=0") // The guide's database has been watched for long enough.
	},
	"scan.md": func(r *reader) {
		r.db.Owner(shopSQL)
		r.db.App("SELECT sum(discount) FROM orders")
	},
	"tags.md": func(r *reader) {
		r.db.Owner(shopSQL)
		r.makeRole()
		r.run(localStack+" --scan postgres://headwater@db/shop", "")
		r.run(withStack, "")
	},
	"dbt.md": func(r *reader) {
		r.db.Owner(shopSQL)
		r.makeRole()
		r.write("dbt_project.yml", "{name: shop, version: '1.0.0', profile: shop}")
		r.write("profiles.yml", strings.ReplaceAll(r.read("e2e/interop/dbt/testdata/shop/profiles.yml"), "test", "prod"))
		r.write("models/revenue.sql", "select sum(cents) as total from public.orders")
		r.env = append(r.env, "DO_NOT_TRACK=1", "HEADWATER_BROKERS="+strings.Join(testenv.Brokers(r), ","),
			"HEADWATER_TOPIC="+testenv.Topic(r, 1))
		r.env = append(r.env, testenv.PGVariables(r, r.db.OwnerURL())...)
	},
	"connect.md": func(r *reader) { r.write("events.jsonl", r.read("history/openlineage/testdata/lake.jsonl")) },
	"deploy.md":  func(r *reader) { r.write("events.jsonl", r.read("e2e/testdata/events/view-ctas-rename.jsonl")) },
}

// Other tests install the programs and talk to query mcp.
var testedElsewhere = []string{"install.md", "agents.md"}

func TestTheGuidesCommandsRun(t *testing.T) {
	guides, err := os.ReadDir(filepath.Join(testenv.Root(t), "docs", "guides"))
	if err != nil {
		t.Fatal(err)
	}
	for _, guide := range guides {
		if slices.Contains(testedElsewhere, guide.Name()) {
			continue
		}
		t.Run(guide.Name(), func(t *testing.T) {
			r, prepare := newReader(t), given[guide.Name()]
			if prepare != nil {
				prepare(r)
			}
			r.follow(guide.Name())
		})
	}
}

func newReader(t *testing.T) *reader {
	r := &reader{T: t, db: scantest.New(t, 0), dir: testenv.SharedDir(t)}
	path := []string{
		filepath.Dir(testenv.Binary(t, "ingest")), filepath.Dir(testenv.Binary(t, "query")),
		filepath.Join(testenv.Tool(t, "dbt-postgres"), "bin"), os.Getenv("PATH"),
	}
	r.env = []string{
		"PATH=" + strings.Join(path, ":"), "HOME=" + r.dir, "HEADWATER_POSTGRES_BIN=" + testenv.PostgresBin(t, 0),
	}
	return r
}

// makeRole does what the guide to scan has an administrator do.
func (r *reader) makeRole() {
	r.db.Admin("CREATE ROLE " + r.role() + " LOGIN PASSWORD 'change me' IN ROLE pg_read_all_stats")
}

func (r *reader) read(path string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(r), path))
	if err != nil {
		r.Fatal(err)
	}
	return string(text)
}

func (r *reader) write(name, text string) {
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}
