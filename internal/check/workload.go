package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// A workload is the statements that are rehearsed.
type workload struct {
	queries []*query
	// lostTexts counts the entries of the statistics whose text the server no longer has.
	lostTexts int
	// unrecorded are the tables that are read, though by none of them.
	unrecorded []statistics.Scanned
}

// A query is one statement of one role, whatever its literals.
type query struct {
	// name is its fingerprint.
	name, role, text string
	Usage
	// since is when the statistics began to count it, or zero.
	since time.Time
	// storedIDs are those under which a store has it.
	storedIDs []string

	subject *trial.Subject
	// before and after are nil where there was nothing to try.
	before, after *trial.Outcome
}

// isRehearsed reports whether its trials show what the change does to it.
func (q *query) isRehearsed() bool {
	return q.before != nil && q.before.Bound || q.subject.IsBlock() || q.subject.IsPattern()
}

type queryKey struct{ name, role string }

// maxShownBytes bounds a statement's text in a finding.
const maxShownBytes = 4096

func (q *query) shownText() string { return shown(q.text) }

// shown takes out literals, since a finding may end up in a public comment.
func shown(sql string) string { return lineage.CleanText(sqltext.Redact(sql), maxShownBytes) }

// resolveQueries gathers the statements, and makes each one ready to be tried.
func (r *rehearsal) resolveQueries(ctx context.Context, t *trial.Trial) (err error) {
	texts := statistics.NewWorkload()
	queries := r.recordedQueries(texts)
	r.addRemembered(queries, texts)
	resolver := t.Resolver(texts, r.original.Version)
	for _, key := range slices.SortedFunc(maps.Keys(queries), func(a, b queryKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.role, b.role))
	}) {
		q := queries[key]
		if r.Filter.IgnoresRole(q.role) || r.isProjects(q.text) || !mayBeBroken(q.text, t.Inventory, texts) {
			continue
		}
		if q.subject, err = resolver.Resolve(ctx, q.role, q.text, q.since); err != nil {
			return err
		}
		if q.subject != nil {
			r.queries = append(r.queries, q)
		}
	}
	if len(r.scans) > 0 && r.reading.Missing == "" && len(r.reading.Unseen) == 0 {
		r.unrecorded, err = resolver.Unrecorded(ctx, r.scans, r.reading.WatchedSince())
	}
	return err
}

// mayBeBroken is false for a text that can name nothing of the users', as most on the system catalogs do not.
func mayBeBroken(text string, inv *inventory.Inventory, texts *statistics.Workload) bool {
	words := sqltext.PossibleNames(text)
	takesSequence := func(word string) bool { return word == "nextval" || word == "currval" || word == "setval" }
	return len(inv.Known(words)) > 0 || slices.ContainsFunc(words, takesSequence) ||
		slices.ContainsFunc(words, texts.Makes) || sqltext.NewCursor(text).At("do")
}

// recordedQueries returns those of pg_stat_statements, and adds all of its texts to a workload.
func (r *rehearsal) recordedQueries(texts *statistics.Workload) map[queryKey]*query {
	queries := map[queryKey]*query{}
	if r.reading == nil {
		return queries
	}
	// What runs inside a routine is tried as a part of that, which the change may mend.
	entries := slices.DeleteFunc(slices.Clone(r.reading.Entries), func(e statistics.Entry) bool {
		return e.Key.Nested || statistics.IsOwn(e.Text)
	})
	statements := make([]statistics.Statement, len(entries))
	for i, entry := range entries {
		statements[i] = statistics.Unwrap(entry.Text)
		texts.AddStatement(statements[i], entry.Role, time.Time{})
		texts.AddCalls(statements[i], entry.Calls, entry.Since)
	}
	for i, entry := range entries {
		if entry.Text == "" {
			r.lostTexts++
		}
		if statements[i].Kind == statistics.Other || texts.IsDump(entry.Text, entry.Role) {
			continue
		}
		key := queryKey{statements[i].Name, entry.Role}
		if queries[key] == nil {
			queries[key] = &query{name: key.name, role: key.role, text: statements[i].Text, since: entry.Since}
		}
		queries[key].add(Usage{Roles: []string{entry.Role}, Calls: entry.Calls})
	}
	return queries
}
