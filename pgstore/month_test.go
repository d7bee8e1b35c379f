package pgstore

import (
	"flag"
	"fmt"
	"strings"
	"testing"
)

var simulatedDays = flag.Int("days", 3, "how many days TestHourlyRebuildsAddNoRows simulates")

// A dbtProject tells of hourly builds as dbt runs them: each model is built under another
// name and swapped in, and the old one is dropped.
type dbtProject struct {
	lines []string
	ids   map[string]int
	next  int
}

func (p *dbtProject) say(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

// at returns a table under its present ID.
func (p *dbtProject) at(name string) string {
	if p.ids[name] == 0 {
		p.next++
		p.ids[name] = p.next
	}
	return fmt.Sprintf("%s#%d(x#1)", name, p.ids[name])
}

func (p *dbtProject) rebuild(verb, kind, name, source string) {
	from, old := p.at(source), p.ids[name]
	if source == "stg" {
		from = "view:" + from
	}
	p.next++
	p.ids[name] = p.next
	p.say("%s %s%s__tmp#%d(x#1) <- %s x>x x?FILTER", verb, kind, name, p.next, from)
	if old == 0 {
		p.say("put %s%s", kind, p.at(name))
		return
	}
	p.say("put %s%s__backup#%d ; put %[1]s%[4]s", kind, name, old, p.at(name))
	p.say("drop %s%s__backup#%d", kind, name, old)
}

func (p *dbtProject) build(raw string) {
	p.rebuild("create_view", "view:", "stg", raw)
	p.rebuild("ctas", "", "orders", "stg")
	p.rebuild("ctas", "", "revenue", "orders")
	p.say("insert %s <- %s x>x", p.at("incremental"), p.at("revenue"))
	p.rebuild("ctas", "", "incremental_copy", "incremental")
	// A table that is rebuilt from itself, and a load through a work table.
	p.say("insert %s <- %s x>x", p.at("history"), p.at("revenue"))
	p.rebuild("ctas", "", "history", "history")
	delete(p.ids, "work")
	p.say("ctas %s <- %s x>x", p.at("work"), p.at("orders"))
	p.say("insert %s <- %s x>x +work", p.at("export"), p.at("work"))
	p.say("drop %s", p.at("work"))
}

const countAllRowsSQL = `
	SELECT sum((xpath('//count/text()', query_to_xml(format('SELECT count(*) FROM %s', oid::regclass), false, false, '')))[1]::text::integer)
	FROM pg_class WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'r'`

func TestHourlyRebuildsAddNoRows(t *testing.T) {
	t.Parallel()
	store, teller, p := migratedStore(t), new(story), &dbtProject{ids: map[string]int{}}
	teller.tell("", "by capture")
	var firstDay []string
	for day := range *simulatedDays {
		for hour := range 24 {
			if day == 0 && hour < 2 {
				p.build("old_raw")
			} else {
				p.build("raw")
			}
			if hour%8 == 7 {
				check(t, store.Write(t.Context(), batchOf(teller.tell("", strings.Join(p.lines, "\n"))...)))
				p.lines = nil
				_, err := store.Collect(t.Context(), Retention{}, false)
				check(t, err)
			}
		}
		if day == 0 {
			firstDay = mustRows(t, store, "", countAllRowsSQL)
		}
		expectRows(t, store, "", countAllRowsSQL, firstDay...)
		// Only the work table's bridge would fail a gate. The others say where old values lie.
		expectRows(t, store, "", `
			SELECT source, target, process ->> 'bridge' FROM lineage.column_edges WHERE through IS NOT NULL ORDER BY 1, 2`,
			"old_raw export rebuild", "old_raw history rebuild", "old_raw incremental rebuild",
			"orders export work_table", "revenue history rebuild")
	}
}
