package answer

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

// DefaultSince is how long a query counts after its last run. It covers a monthly job.
const DefaultSince = 35 * 24 * time.Hour

// A UseFilter says which dependents count. The zero value is that of a gate with no flags.
type UseFilter struct {
	// Since is the time before which a run is too old to count. Zero is DefaultSince ago.
	Since time.Time
	// These may hold a * for any text, as in dbt_*.
	IgnoreRoles, IgnoreSchemas []string
}

// IgnoresRole reports whether what a role runs is left out.
func (f UseFilter) IgnoresRole(role string) bool { return matchesAny(f.IgnoreRoles, role) }

// IgnoresSchema reports whether what stands in a schema is left out.
func (f UseFilter) IgnoresSchema(schema string) bool { return matchesAny(f.IgnoreSchemas, schema) }

// Recent reports whether something that last ran at lastSeen may run again. One
// that is known to rest for long gets twice its longest pause.
func (f UseFilter) Recent(lastSeen time.Time, longestPause time.Duration, now time.Time) bool {
	since := f.Since
	if since.IsZero() {
		since = now.Add(-DefaultSince)
	}
	return !lastSeen.Before(since) || longestPause > 0 && now.Sub(lastSeen) <= 2*longestPause
}

func matchesAny(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool { return matchesWhole(pattern, name) })
}

// matchesWhole reports whether name is pattern, where a * stands for any text.
func matchesWhole(pattern, name string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return name == pattern
	}
	name, fits := strings.CutPrefix(name, first)
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		if fits {
			_, name, fits = strings.Cut(name, piece)
		}
	}
	return fits && strings.HasSuffix(name, pieces[len(pieces)-1])
}

// namePattern matches the qualified names that have pattern as a run of whole parts.
// So "marts" matches all that is in that schema, and "orders.legacy_*" some columns.
// A * stands for any text. Quotes and letter case do not count.
func namePattern(pattern string) func(Node) bool {
	unquoted := strings.NewReplacer(`"`, "")
	body := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(unquoted.Replace(pattern), "?")), `\*`, ".*")
	compiled := regexp.MustCompile(`(?is)(^|\.)` + body + `($|\.)`)
	return func(n Node) bool { return pattern == "" || compiled.MatchString(unquoted.Replace(n.match().Name())) }
}

// A sieve is a UseFilter with what it needs to know of one snapshot.
type sieve struct {
	UseFilter
	now time.Time
	// objects stand in an ignored schema, and writers are the IDs of the queries that fill them.
	objects map[Node]bool
	writers map[string]bool
}

func (f UseFilter) sieve(ctx context.Context, r *pgstore.Reader) (s *sieve, err error) {
	s = &sieve{UseFilter: f, objects: map[Node]bool{}, writers: map[string]bool{}}
	if s.now, err = r.Now(ctx); err != nil || len(f.IgnoreSchemas) == 0 {
		return s, err
	}
	tables, err := r.AllTables(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, table := range tables {
		if f.IgnoresSchema(table.Schema) {
			s.objects[Node{Object: table.Object, Namespace: table.Namespace}] = true
			names = append(names, table.Object)
		}
	}
	writes, err := r.Writes(ctx, names)
	for _, write := range writes {
		if s.objects[Node{Object: write.Object, Namespace: write.Namespace}] {
			s.writers[write.DependentID] = true
		}
	}
	return s, err
}

// ignores takes a query, which stands in no schema, to belong where it writes.
func (s *sieve) ignores(u pgstore.User) bool {
	if u.Kind == lineage.QueryDependent {
		return s.IgnoresRole(u.Role) || s.writers[u.DependentID]
	}
	return s.IgnoresSchema(u.Schema)
}

func (s *sieve) aged(u pgstore.User) bool {
	return u.Kind == lineage.QueryDependent && !s.Recent(u.LastSeen, u.LongestPause, s.now)
}

func (s *sieve) counts(u pgstore.User) bool { return !s.ignores(u) && !s.aged(u) }

// Dependents returns the queries, routines and others of one database that the filter lets count.
func Dependents(
	ctx context.Context, r *pgstore.Reader, database gate.Scope, filter UseFilter,
) ([]pgstore.Dependent, error) {
	s, err := filter.sieve(ctx, r)
	if err != nil {
		return nil, err
	}
	all, err := r.Dependents(ctx, database.Namespace, database.Database)
	return only(all, func(d pgstore.Dependent) bool { return s.counts(d.User) }), err
}
