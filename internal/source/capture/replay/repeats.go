package replay

import (
	"slices"
	"strings"
	"sync"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/serverlog"
)

// maxRepeatable bounds the COPY statements that one session remembers, and likewise its truncations.
const maxRepeatable = 200

// A place is where a nested statement stands, and the call stack of its first run.
type place struct {
	Context string
	Site    serverlog.Site
}

// A cachedCopy is a COPY that is written out in a function. It logs nothing
// after its first run, which is enough while its table stays the same.
type cachedCopy struct {
	deferred
	// Table is the one that it last named.
	Table pgtree.OID `json:",omitempty"`
	// Emptied says that this is a temporary table which has lost its rows since.
	Emptied bool `json:",omitempty"`
	// Seen says that it was logged during the client's present statement.
	Seen bool `json:",omitempty"`
}

func (s *session) rememberCopy(d *deferred) {
	if strings.Contains(d.Site.Frame, serverlog.DoBlock) {
		return
	}
	s.Copies = slices.DeleteFunc(s.Copies, func(old *cachedCopy) bool { return old.Site == d.Site })
	s.Copies = append(s.Copies[max(0, len(s.Copies)+1-maxRepeatable):], &cachedCopy{deferred: *d, Table: s.tableOf(d.Command), Seen: true})
}

func (s *session) tableOf(c command) pgtree.OID {
	if tables := s.scope().named(c.Tables[0].Name); len(tables) == 1 {
		return tables[0].OID
	}
	return 0
}

// repeat handles a sign that the functions of the chosen statements have run again.
func (s *session) repeat(record *serverlog.Record, chosen func(place) bool) {
	s.repeatTruncations(record, chosen)
	s.repeatCopies(record, chosen)
}

func (s *session) repeatNamed(record *serverlog.Record, call string) {
	read := sync.OnceValue(func() words { return sqltext.Tokens(call) })
	s.repeat(record, func(p place) bool { return p.isNamedIn(read()) })
}

// repeatPlanned handles the calls that a plan shows. A query in the extended
// protocol logs its plan only when its portal is closed, after the statement has
// ended and the truncations that its text leads to have been counted.
func (s *session) repeatPlanned(record *serverlog.Record) {
	called := func(p place) bool { return p.isOnStack(record.Context) || p.isCalledIn(record.Message) }
	text, late := s.lateQuery(record, called)
	if !late {
		s.repeat(record, called)
		return
	}
	query := outlineOfStatement(text)
	for _, cached := range s.Truncations {
		if t := s.scope().known(cached.Table); t != nil && called(cached.place) && s.r.timesCalled(query, cached.Site.Call().Name) == 0 {
			s.suspectTruncation(t, s.r.originOf(record))
		}
	}
	s.repeatCopies(record, called)
}

// lateQuery returns the text of a plan that is not the running statement's, if
// it calls a function that truncates. No other plan is worth decoding.
func (s *session) lateQuery(record *serverlog.Record, called func(place) bool) (text string, late bool) {
	if record.Context != "" || s.Running != nil && s.Running.Command.Verb == verbExecute ||
		!slices.ContainsFunc(s.Truncations, func(cached *cachedTruncation) bool { return called(cached.place) }) {
		return "", false
	}
	ran, err := record.ReadPlan()
	if err != nil {
		return "", false
	}
	return ran.Text, s.Running == nil || !strings.Contains(ran.Text, s.Running.Text)
}

// endRepeats ends the client's statement.
func (s *session) endRepeats(record *serverlog.Record, succeeded bool) {
	for _, c := range s.Copies {
		c.Seen = false
	}
	s.endTruncations(record, succeeded)
}

// awaitCopies notes that a temporary table has been emptied.
func (s *session) awaitCopies(table pgtree.OID) {
	for _, c := range s.Copies {
		c.Emptied = c.Emptied || c.Table == table
	}
}

// repeatCopies takes the chosen statements to have run again, where their table is new or empty.
func (s *session) repeatCopies(record *serverlog.Record, chosen func(place) bool) {
	for _, c := range s.Copies {
		if table := s.tableOf(c.Command); table != 0 && (table != c.Table || c.Emptied && !c.Seen) && chosen(c.place) {
			c.Table, c.Emptied = table, false
			s.copyTable(c.Command, c.Text, execution{record: record, nested: true, unplanned: true})
		}
	}
}

// isOnStack reports whether the function that holds the statement, or one that called it, is running.
func (p place) isOnStack(context string) bool {
	running, _ := serverlog.Callers(context)
	return strings.Contains(context, p.Site.Function()) || p.hasCaller(func(name string) bool { return slices.Contains(running, name) })
}

func (p place) isNamedIn(statement words) bool {
	return p.hasCaller(func(name string) bool { return statement.has(name) })
}

// isCalledIn reports whether a verbose plan may show a call of one of those functions.
func (p place) isCalledIn(plan string) bool {
	return p.hasCaller(func(name string) bool { return strings.Contains(plan, name+"(") || strings.Contains(plan, name+`\"(`) })
}

func (p place) hasCaller(test func(name string) bool) bool {
	names, _ := serverlog.Callers(p.Context)
	return slices.ContainsFunc(names, func(name string) bool { return name != serverlog.DoBlock && test(name) })
}
