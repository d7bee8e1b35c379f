package gate

import (
	"slices"
	"time"
)

// Facts are what is known of the watch over a tenant. They come from a store, from
// a database itself, or from both appended.
type Facts struct {
	Now     time.Time
	Doubts  []Doubt
	Sources []Source
}

// A Scope is a database. Without Database it is a whole namespace, and without
// either the whole tenant.
type Scope struct {
	Namespace string `json:"namespace"`
	Database  string `json:"database"`
}

// Covers reports whether a part of the given database may lie within s.
func (s Scope) Covers(database Scope) bool {
	sameNamespace := s.Namespace == "" || s.Namespace == database.Namespace
	sameDatabase := s.Database == "" || database.Database == "" || s.Database == database.Database
	return sameNamespace && sameDatabase
}

// A Table is a table, a view or a routine.
type Table struct {
	Scope
	// Object is its qualified name, quoted as answers write it, and Name the last part, bare.
	Object, Name string
	// Postgres says that it is in a PostgreSQL database, whose readers can be watched.
	Postgres bool
}

// A Doubt is a gap, a dead letter, a blind spot or a silent source: the objection
// that it raises, and the tables for which it does.
type Doubt struct {
	Objection
	// Reads are tables that it is known to read or write. They need only Namespace and Object.
	Reads []Table
	// Named are the bare names of tables within its Scope that its text mentions.
	Named []string
	// Words count as Named do, but need not be names of anything, and are never shown.
	Words []string
	// Everywhere says that it holds for all of its Scope.
	Everywhere bool
}

// A Source says how much of a PostgreSQL database one producer has seen.
type Source struct {
	Scope
	// ReadUpTo says that all which happened before it is known.
	ReadUpTo time.Time
	// ReadersSince says that every query from then until ReadUpTo is known. It is
	// zero for a source that sees no readers.
	ReadersSince time.Time
}

// A Watch is what all the sources of a database have seen together. A zero time means never.
type Watch struct {
	ReadUpTo time.Time
	// These bound the latest stretch in which readers were watched without a break.
	ReadersSince, ReadersUntil time.Time
}

// WatchOf sums up the sources of one database.
func WatchOf(sources []Source, database Scope) Watch {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return s.Scope != database })
	slices.SortFunc(sources, func(a, b Source) int { return b.ReadUpTo.Compare(a.ReadUpTo) })
	var watch Watch
	if len(sources) > 0 {
		watch.ReadUpTo = sources[0].ReadUpTo
	}
	for _, s := range sources {
		switch {
		case s.ReadersSince.IsZero():
		case watch.ReadersSince.IsZero():
			watch.ReadersSince, watch.ReadersUntil = s.ReadersSince, s.ReadUpTo
		case s.ReadersSince.Before(watch.ReadersSince) && !s.ReadUpTo.Before(watch.ReadersSince):
			watch.ReadersSince = s.ReadersSince
		}
	}
	return watch
}
