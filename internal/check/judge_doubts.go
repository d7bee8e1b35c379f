package check

// What could not be seen or tried fails a check, but only where the change touches it.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/internal/answer/gate"
	"headwater/internal/check/inventory"
	"headwater/internal/check/sandbox"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
	"headwater/pgstore"
)

// doubt records a gap in a dependent. It holds for the named tables and routines, and if so stated for all.
func (j *judge) doubt(d dependent, reason string, named []string, everywhere bool) {
	objection := gate.Objection{
		ID: gate.GapID(string(d.kind), d.name, d.version), Kind: gate.Gap, Scope: j.scope,
		Subject: d.name, SubjectKind: string(d.kind), Detail: reason,
	}
	if d.kind == lineage.QueryDependent {
		objection.QueryText, objection.LastSeen = shown(d.text), d.LastSeen
	}
	if !j.Filter.IgnoresSchema(d.schema) {
		j.doubts = append(j.doubts, gate.Doubt{Objection: objection, Named: named, Everywhere: everywhere})
	}
}

// doubtAll records something that may hide a use of anything.
func (j *judge) doubtAll(subject, reason string) {
	id := gate.ID(gate.Gap, "statistics", j.scope.Database, subject)
	objection := gate.Objection{ID: id, Kind: gate.Gap, Scope: j.scope, Subject: subject, Detail: reason}
	objection.Reason = "Some statements cannot be seen: " + reason + "."
	j.doubts = append(j.doubts, gate.Doubt{Objection: objection, Everywhere: true})
}

// touches reports whether a difference could break a statement that is not known.
func (j *judge) touches(d inventory.Difference) bool {
	switch part := d.AnyPart(); {
	case part == nil:
		return d.Relation != nil
	case part.Kind == lineage.RoutineDependent:
		return d.Part != nil || len(j.before.Inventory.Known([]string{d.Home.Name})) > 0
	case part.Kind == lineage.IndexDependent || part.Kind == lineage.StatisticsDependent:
		return d.Part != nil && part.Refuses
	}
	return d.Relation != nil
}

// touched returns the change as a gate sees it, and the likeliest cause of trouble for each of its tables.
func (j *judge) touched() (gate.Change, map[string]cause) {
	var change gate.Change
	causes := map[string]cause{}
	add := func(d inventory.Difference, name inventory.Name) {
		table := gate.Table{Scope: j.scope, Object: j.object(name), Name: name.Name, Postgres: true}
		if d.Kind() == lineage.RoutineDependent {
			table.Object = j.inDatabase(d.AnyPart().Label())
		}
		if _, known := causes[table.Object]; !known {
			causes[table.Object], change.Tables = j.causeOf(d), append(change.Tables, table)
		}
	}
	for _, d := range j.diff.Differences {
		switch {
		case d.What == inventory.LabelsLost:
			add(d, d.Home)
			for _, relation := range j.before.Inventory.Relations {
				if j.before.Inventory.Holds(relation.RowType, d.Type.OID) {
					add(d, relation.Name)
				}
			}
		case j.touches(d):
			add(d, d.Home)
			change.Removes = change.Removes || d.Removes()
		}
	}
	return change, causes
}

func (j *judge) judgeDoubts(ctx context.Context) error {
	change, causes := j.touched()
	j.doubtStatistics()
	for _, lack := range j.lacks {
		j.doubtLack(lack)
	}
	facts := gate.Facts{Now: j.now(), Doubts: j.doubts}
	if j.Store != nil {
		err := j.Store(ctx, func(store *pgstore.Reader) (err error) {
			facts, err = j.judgeStored(ctx, store, change)
			return err
		})
		if err != nil {
			return err
		}
	}
	facts.Sources = append(facts.Sources, j.ownSources()...)
	changed, held := gate.NewIndex(change.Tables), map[string][]gate.Table{}
	for _, doubt := range facts.Doubts {
		held[doubt.ID] = append(held[doubt.ID], changed.HeldBy(doubt)...)
	}
	for _, objection := range j.Policy.Objections(facts, change) {
		// Differences come the worst first, and so do the tables.
		i := slices.IndexFunc(change.Tables, func(table gate.Table) bool {
			return len(held[objection.ID]) == 0 || slices.Contains(held[objection.ID], table)
		})
		c := cause{sentence: "--strict is given"}
		if !objection.Elsewhere {
			c = causes[change.Tables[i].Object]
		}
		j.addObjection(objection, c)
	}
	return nil
}

func (j *judge) addObjection(o gate.Objection, c cause) {
	f := j.about(Unknown, c, cmp.Or(o.Reason, o.Detail, string(o.Kind)))
	f.ID, f.Dependent, f.Kind, f.Objection = o.ID, o.Subject, string(o.Kind), &o
	f.Accepted, f.AcceptLine = o.Accepted, o.AcceptLine()
	j.report.add(f)
}

func (j *judge) doubtStatistics() {
	if j.reading == nil {
		return
	}
	for _, role := range slices.Sorted(maps.Keys(j.reading.Unseen)) {
		if !j.Filter.IgnoresRole(role) {
			j.doubtAll(cmp.Or(role, "utility statements"), j.reading.Unseen[role])
		}
	}
	for _, table := range j.unrecorded {
		readers := dependent{kind: lineage.QueryDependent, name: table.Subject(), schema: table.Schema}
		j.doubt(readers, statistics.ReasonUnrecorded, []string{table.Name}, false)
	}
	if j.lostTexts > 0 {
		j.doubtAll("pg_stat_statements", "the server has lost the texts of some statements")
	}
}

func (j *judge) doubtLack(lack sandbox.Lack) {
	name := strings.TrimSpace(lack.Kind + " " + lack.Name)
	j.report.note(NotCopied, "The copy lacks %s: %s.", name, lack.Reason)
	doubt := gate.Doubt{Named: j.before.Inventory.Known(wordsIn(lack.Text))}
	doubt.Objection = gate.Objection{
		ID: gate.GapID("lack", name, sqltext.Fingerprint(lack.Text)), Kind: gate.Gap, Scope: j.scope,
		Subject: name, Reason: fmt.Sprintf("The copy lacks %s, which may rest on that: %s.", name, lack.Reason),
	}
	// A publication may take all tables and name none. A routine that could not be read may work on any.
	doubt.Everywhere = lack.Kind == "publication" || j.isCalledScript(lack)
	j.doubts = append(j.doubts, doubt)
}

// isCalledScript reports whether a lack is a routine in a language such as Python, which is called and names no table.
func (j *judge) isCalledScript(lack sandbox.Lack) bool {
	c := sqltext.NewCursor(lack.Text)
	if lack.Kind != "function" && lack.Kind != "procedure" || !c.Find("language") || c.Peek().IsAny("c", "internal") {
		return false
	}
	name, called := sqltext.NewCursor(lack.Name).Names("."), false
	for _, run := range j.before.Runs {
		called = called || run.Called && slices.Equal(name, []string{run.Definition.Schema, run.Definition.Name})
	}
	return called && !slices.ContainsFunc(j.before.Inventory.Relations, func(r *inventory.Relation) bool {
		return slices.Contains(wordsIn(lack.Text), r.Name.Name)
	})
}

// wordsIn also reads a body in another language, whose quotes and comments are not those of SQL.
func wordsIn(text string) []string {
	plain := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return r < 0x80 && r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return union(sqltext.PossibleNames(text), plain)
}

// knowsStatements reports whether anything has watched the database's readers.
func (r *rehearsal) knowsStatements() bool {
	return len(r.queries) > 0 || r.fresh || r.Source != "" && r.reading.Missing == ""
}

// ownSources says what this check has itself seen of the database.
func (j *judge) ownSources() []gate.Source {
	if j.Source == "" && j.Store != nil {
		return nil
	}
	source := gate.Source{Scope: j.scope, ReadUpTo: j.now()}
	if j.Source != "" && j.reading.Missing == "" {
		source.ReadersSince = j.reading.WatchedSince()
	}
	return []gate.Source{source}
}

func (j *judge) addCoverage() {
	var calls, boundCalls int64
	var roles []string
	for _, q := range j.queries {
		if calls += q.Calls; q.gap() == "" {
			boundCalls += q.Calls
		}
		roles = append(roles, q.role)
	}
	bodies := map[string]bool{}
	for _, run := range j.before.Runs {
		if run.Block == nil && !run.Definition.IsCompiled() {
			bodies[run.Definition.Label()] = true
		}
	}
	text := fmt.Sprintf("Rehearsed %s and %s", count(len(j.queries), "statement"), count(len(bodies), "routine"))
	if calls > 0 {
		text += fmt.Sprintf(". The statements are those of %s; %d%% of their calls could be bound",
			strings.Join(union(roles), ", "), 100*boundCalls/calls)
	}
	switch {
	case j.Store != nil && (j.reading == nil || j.reading.Missing == ""):
	case j.reading == nil:
		j.report.note(NoStatements, "No statements were read. Give --source, or a store, to rehearse those that clients run.")
	case j.reading.Missing != "":
		j.report.note(NoStatements, "No statements were read: %s.", j.reading.Missing)
	case j.reading.Evictions > 0:
		j.report.note(NoStatements, "pg_stat_statements has dropped entries for want of room, so a rare statement may be "+
			"missing. Raise pg_stat_statements.max, or let 'ingest scan' remember them.")
	default:
		text += ". pg_stat_statements has counted since " + j.reading.WatchedSince().UTC().Format("2006-01-02 15:04 UTC")
	}
	if caveats := j.caveats(); len(caveats) > 0 {
		text += ". But " + strings.Join(caveats, ", and ")
	}
	j.report.note(Coverage, "%s.", text)
}

// caveats returns those of the source's statistics, and those of the sources that filled the store.
func (j *judge) caveats() []string {
	if j.Source == "" || j.reading.Missing != "" {
		return union(j.storedCaveats)
	}
	return union(j.storedCaveats, j.reading.Caveats(j.original.Version))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
