// Package gate decides whether a change may pass. `query impact --fail-if-any` and
// `query check` share it. It does no I/O, so it works with or without a store.
//
// A change fails on each Objection that is not accepted. The caller raises one for
// each real dependent. Policy.Objections raises the rest, which say that a dependent
// may have been missed:
//
//	gap, dead_letter  for the tables that it reads or names; if none, for its whole Scope
//	blind_spot        for its Scope
//	silent_source     for its Scope
//	stale             for a PostgreSQL database that no source has read within MaxAge
//	unwatched         for one whose readers have been watched for less than MinWatch
//
// A gate that always fails gets switched off. So each objection is specific, and has
// an ID that stays the same from run to run, by which a team accepts it once.
package gate

import (
	"slices"
	"time"
)

const day = 24 * time.Hour

// The defaults of a Policy. 35 days cover a monthly job.
const (
	DefaultMaxAge   = day
	DefaultMinWatch = 35 * day
)

// A Policy says what fails a gate.
type Policy struct {
	// MaxAge is how long ago a database may last have been read. Zero is no limit.
	MaxAge time.Duration
	// MinWatch is how long its readers must have been watched. Zero needs no watch at all.
	MinWatch time.Duration
	// Strict also objects to every gap, dead letter and silent source that holds elsewhere.
	Strict   bool
	Accepted Acceptances
}

// DefaultPolicy is that of a gate with no flags.
func DefaultPolicy() Policy { return Policy{MaxAge: DefaultMaxAge, MinWatch: DefaultMinWatch} }

// A Change is what a gate is asked about.
type Change struct {
	// Tables are the tables, views and routines that it touches.
	Tables []Table
	// Removes says that it drops or renames something, so that any reader may break.
	Removes bool
}

// Objections returns the reasons to doubt that all of a change's dependents are
// known. Those that the policy accepts are among them, and marked.
func (p Policy) Objections(facts Facts, change Change) []Objection {
	var objections []Objection
	changed := NewIndex(change.Tables)
	for _, doubt := range facts.Doubts {
		objection := doubt.Objection
		objection.Elsewhere = len(changed.HeldBy(doubt)) == 0
		if !objection.Elsewhere || p.Strict && objection.Kind != BlindSpot {
			objections = append(objections, objection)
		}
	}
	for _, database := range facts.postgresDatabases(change.Tables) {
		watch := WatchOf(facts.Sources, database)
		stale := p.tooOld(watch.ReadUpTo, facts.Now)
		if stale {
			objections = append(objections, Objection{ID: ID(Stale, database.Namespace, database.Database),
				Kind: Stale, Scope: database, LastSeen: watch.ReadUpTo, ReturnsAfter: watch.ReadUpTo})
		}
		// Another source may keep the catalog fresh after the one that saw readers has stopped.
		lapsed := !stale && p.tooOld(watch.ReadersUntil, facts.Now)
		if change.Removes && p.MinWatch > 0 && (lapsed || watch.ReadersUntil.Sub(watch.ReadersSince) < p.MinWatch) {
			objections = append(objections, unwatched(database, watch, lapsed))
		}
	}
	return p.Accepted.Mark(objections)
}

func (p Policy) tooOld(read, now time.Time) bool {
	return p.MaxAge > 0 && read.Before(now.Add(-p.MaxAge))
}

// unwatched gives a short watch another ID than a missing one. A team that
// accepts its first weeks has not agreed to do without readers altogether.
func unwatched(database Scope, watch Watch, lapsed bool) Objection {
	objection := Objection{Kind: Unwatched, Scope: database, LastSeen: watch.ReadersUntil}
	extent := "none"
	if !lapsed && !watch.ReadersSince.IsZero() {
		objection.Since, extent = watch.ReadersSince, "short"
	}
	objection.ID = ID(Unwatched, database.Namespace, database.Database, extent)
	return objection
}

// postgresDatabases takes any database that a source watches to be one.
func (f Facts) postgresDatabases(tables []Table) []Scope {
	var databases []Scope
	for _, table := range tables {
		watched := slices.ContainsFunc(f.Sources, func(s Source) bool { return s.Scope == table.Scope })
		if (table.Postgres || watched) && !slices.Contains(databases, table.Scope) {
			databases = append(databases, table.Scope)
		}
	}
	return databases
}
