package statistics

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A Workload is what the texts of the statistics say about one another: which tables
// they make, fill, rename and drop, and how their roles behave. It has no order, as they have none.
type Workload struct {
	// made and filled are by a table's bare name.
	made   map[string][]creation
	filled map[string][]write
	// tableRenames and columnRenames are by the table's name too.
	tableRenames, columnRenames map[string][]rename
	dropped                     map[string]bool
	// paths holds the schemas that each role was seen to put on its search path.
	paths map[string][]string
	// pathSetters are the roles that set it, perhaps to a value that the statistics hide.
	pathSetters map[string]bool
	// dumpers are the roles that ran pg_dump.
	dumpers map[string]bool
	seen    map[[2]string]bool
	// runs counts the calls of each Definition, and removals how often each name was given up.
	runs, removals map[string]int64
	// remembered holds the names of the definitions that a store has.
	remembered map[string]bool
	// drops and adds count the calls that do so to each part. remade and blocksThatMake say what else may bring one back.
	drops, adds    map[part]int64
	lives          map[part]columnLife
	remade         map[part]bool
	blocksThatMake map[string][]string
	// activities are by each name that any text has, and aliases says that any query gives a table another name.
	activities map[command.Table]activity
	aliases    bool
	// maintainsAll says that a statement such as REINDEX DATABASE has read tables that it does not name.
	maintainsAll bool
}

// A creation is a statement that makes a table or a view.
type creation struct {
	Statement
	role string
}

// A rename gives a table or one of its columns a new name. A table may get a new schema instead.
type rename struct {
	// schema is the table's, if the statement gives it.
	schema, from, to, toSchema string
	// latest is a time after which it has not run, or zero if none is known.
	latest time.Time
}

// NewWorkload returns an empty workload.
func NewWorkload() *Workload {
	return &Workload{
		made: map[string][]creation{}, filled: map[string][]write{},
		tableRenames: map[string][]rename{}, columnRenames: map[string][]rename{},
		dropped: map[string]bool{}, paths: map[string][]string{}, dumpers: map[string]bool{}, seen: map[[2]string]bool{},
		pathSetters: map[string]bool{}, runs: map[string]int64{}, removals: map[string]int64{}, remembered: map[string]bool{},
		drops: map[part]int64{}, adds: map[part]int64{}, lives: map[part]columnLife{},
		remade: map[part]bool{}, blocksThatMake: map[string][]string{},
		activities: map[command.Table]activity{},
	}
}

// AddStatement takes in a statement that a role ran. latest is a time after which it has not run,
// or zero. It returns the bare names of the tables of which it has learned something.
func (w *Workload) AddStatement(s Statement, role string, latest time.Time) (tables []string) {
	makes := s.Creates != nil && !s.Dry
	if key := [2]string{role, s.Name}; makes || s.Kind == Query {
		if w.seen[key] {
			return nil
		}
		w.seen[key] = true
	}
	w.noteActivity(s)
	if s.Verb == command.SetPath || s.Verb == command.ResetPath && s.Computed {
		w.pathSetters[role] = true
	}
	switch c := sqltext.NewCursor(s.Text); {
	case makes:
		name := s.Creates.Table.Name
		w.made[name] = append(w.made[name], creation{s, role})
		return []string{name}
	case s.Kind == Query && s.Verb != command.SetPath:
		if written, ok := parseWrite(s.Query); ok && !s.Dry && written.addsValues {
			written.role = role
			w.filled[written.table.Name] = append(w.filled[written.table.Name], written)
			return []string{written.table.Name}
		}
	case s.Verb == command.SetPath:
		for _, schema := range catalog.SplitPath(s.Label) {
			if !slices.Contains(w.paths[role], schema) {
				w.paths[role] = append(w.paths[role], schema)
			}
		}
	case c.Take("set", "synchronize_seqscans"):
		w.dumpers[role] = true
	case c.Take("alter") && takeRelationKind(c):
		table := command.TakeTable(c)
		w.addAlteration(c, table, latest)
		return []string{table.Name}
	case c.Take("drop") && takeRelationKind(c):
		for more := true; more; more = c.Take(",") {
			name := command.TakeTable(c).Name
			w.dropped[name], tables = true, append(tables, name)
		}
	}
	return tables
}

// Makes reports whether any statement makes a table or a view of a bare name.
func (w *Workload) Makes(name string) bool { return len(w.made[name]) > 0 }

// maxRenamedTables bounds the tables whose renames outlast ForgetTexts.
const maxRenamedTables = 20_000

// ForgetTexts keeps only the renames, and how roles behave. The caller adds the texts that still count.
func (w *Workload) ForgetTexts() {
	clear(w.made)
	clear(w.filled)
	clear(w.dropped)
	clear(w.seen)
	clear(w.runs)
	clear(w.removals)
	clear(w.drops)
	clear(w.adds)
	clear(w.lives)
	clear(w.remade)
	clear(w.blocksThatMake)
	if len(w.activities) > maxActivities {
		clear(w.activities)
	}
	if len(w.tableRenames)+len(w.columnRenames) > maxRenamedTables {
		clear(w.tableRenames)
		clear(w.columnRenames)
	}
}

func takeRelationKind(c *sqltext.Cursor) bool {
	c.TakeAny("materialized", "foreign")
	isRelation := c.TakeAny("table", "view")
	c.Take("if", "exists")
	return isRelation
}

func (w *Workload) addAlteration(c *sqltext.Cursor, table command.Table, latest time.Time) {
	switch {
	case c.Take("set", "schema"):
		w.addTableRename(table, c.Name(), table.Name, latest)
	case c.Take("rename", "to"):
		w.addTableRename(table, table.Schema, c.Name(), latest)
	case c.Take("rename") && !c.At("constraint"):
		c.Take("column")
		r := rename{schema: table.Schema, from: c.Name(), latest: latest}
		c.Take("to")
		r.to = c.Name()
		addRename(w.columnRenames, table.Name, r)
	}
}

func (w *Workload) addTableRename(table command.Table, toSchema, to string, latest time.Time) {
	r := rename{schema: table.Schema, from: table.Name, to: to, toSchema: toSchema, latest: latest}
	addRename(w.tableRenames, table.Name, r)
}

// addRename keeps one of each, so that an hourly swap does not grow the list.
func addRename(renames map[string][]rename, table string, r rename) {
	for i, known := range renames[table] {
		if known.schema == r.schema && known.from == r.from && known.to == r.to && known.toSchema == r.toSchema {
			if !known.latest.IsZero() && (r.latest.IsZero() || r.latest.After(known.latest)) {
				renames[table][i].latest = r.latest
			}
			return
		}
	}
	renames[table] = append(renames[table], r)
}

// mayFollow reports whether the rename may have run after a time, for a table in the given schema.
func (r rename) mayFollow(since time.Time, schema string) bool {
	return (r.latest.IsZero() || !r.latest.Before(since)) && (r.schema == "" || schema == "" || r.schema == schema)
}

// maxRenames bounds a chain of renames.
const maxRenames = 32

// laterTables returns the names that a table may have been given since a time, the nearest first.
func (w *Workload) laterTables(table command.Table, since time.Time) []command.Table {
	names := []command.Table{table}
	for i := 0; i < len(names) && i < maxRenames; i++ {
		for _, r := range w.tableRenames[names[i].Name] {
			later := command.Table{Schema: r.toSchema, Name: r.to}
			if later.Schema == "" {
				later.Schema = names[i].Schema
			}
			if r.mayFollow(since, names[i].Schema) && !slices.Contains(names, later) {
				names = append(names, later)
			}
		}
	}
	return names[1:]
}

// laterColumns does the same for a column. The table may have had any of the given names.
func (w *Workload) laterColumns(tables []command.Table, column string, since time.Time) []string {
	names := []string{column}
	for i := 0; i < len(names) && i < maxRenames; i++ {
		for _, table := range tables {
			for _, r := range w.columnRenames[table.Name] {
				if r.from == names[i] && r.mayFollow(since, table.Schema) && !slices.Contains(names, r.to) {
					names = append(names, r.to)
				}
			}
		}
	}
	return names[1:]
}

// dumpText matches pg_dump's own spelling of the statements with which it reads tables.
var dumpText = regexp.MustCompile(`(?s)^(` +
	`COPY ` + dumpedTable + ` +(\(.*\) )?TO stdout|` +
	`COPY \(SELECT .* FROM (ONLY )?` + dumpedTable + ` \) TO stdout|` + // A foreign table.
	`LOCK TABLE .* IN ACCESS SHARE MODE( NOWAIT)?|DECLARE _pg_dump_cursor CURSOR FOR .*);?\s*$`)

const (
	dumpedName  = `([^\s."(]+|("[^"]*")+)`
	dumpedTable = dumpedName + `\.` + dumpedName
)

// restoreText is how a dump sets each sequence when it is restored.
const restoreText = "SELECT pg_catalog.setval($1, $2, $3)"

// IsDump reports whether a text is pg_dump's, which takes whatever there is and so relies on nothing.
func (w *Workload) IsDump(text, role string) bool {
	return w.dumpers[role] && dumpText.MatchString(text) || text == restoreText
}

// IsOwn reports whether a text is that of one of Headwater's own statements, or works on what capture installs.
func IsOwn(text string) bool {
	return strings.Contains(text, binder.OwnMark) || strings.Contains(text, "headwater_capture")
}
