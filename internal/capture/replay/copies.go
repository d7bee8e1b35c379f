package replay

import (
	"slices"
	"strings"

	"headwater/internal/capture/serverlog"
	"headwater/internal/pgtree"
)

// maxCachedCopies bounds the COPY statements that one session remembers.
const maxCachedCopies = 200

// A cachedCopy is a COPY that is written out in a function. It logs nothing
// after its first run, which is enough while its table stays the same.
type cachedCopy struct {
	deferred
	// Table is the one that it last named.
	Table pgtree.OID `json:",omitempty"`
}

func (s *session) rememberCopy(d *deferred) {
	if strings.Contains(d.Site.Frame, serverlog.DoBlock) {
		return
	}
	s.Copies = slices.DeleteFunc(s.Copies, func(old *cachedCopy) bool { return old.Site == d.Site })
	s.Copies = append(s.Copies[max(0, len(s.Copies)+1-maxCachedCopies):], &cachedCopy{deferred: *d, Table: s.tableOf(d.Command)})
}

func (s *session) tableOf(c command) pgtree.OID {
	if tables := s.scope().named(c.Tables[0].Name); len(tables) == 1 {
		return tables[0].OID
	}
	return 0
}

// repeatCopies takes the chosen statements to have run again, where their table is a new one.
func (s *session) repeatCopies(record *serverlog.Record, chosen func(*cachedCopy) bool) {
	for _, c := range s.Copies {
		if table := s.tableOf(c.Command); table != 0 && table != c.Table && chosen(c) {
			c.Table = table
			s.copyTable(c.Command, c.Text, execution{record: record, nested: true, unplanned: true})
		}
	}
}

// isOnStack reports whether the function that holds the COPY, or one that called it, is running.
func (c *cachedCopy) isOnStack(context string) bool {
	running, _ := serverlog.Callers(context)
	return strings.Contains(context, c.Site.Function()) || c.hasCaller(func(name string) bool { return slices.Contains(running, name) })
}

func (c *cachedCopy) isNamedIn(statement string) bool {
	return c.hasCaller(func(name string) bool { return hasWord(statement, name) })
}

func (c *cachedCopy) hasCaller(test func(name string) bool) bool {
	names, _ := serverlog.Callers(c.Context)
	return slices.ContainsFunc(names, func(name string) bool { return name != serverlog.DoBlock && test(name) })
}
