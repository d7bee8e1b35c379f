package gate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Kind is a sort of Objection.
type Kind string

// Objections to something that is known to depend on what changes.
const (
	// Dependent is a column or an object that takes its values or its rows from it.
	Dependent Kind = "dependent"
	// Use is a query, a routine or another thing that names it.
	Use Kind = "use"
	// PastDropped is a Dependent that is reached only by way of something since dropped.
	PastDropped Kind = "past_dropped"
)

// Objections to what could not be seen.
const (
	Gap          Kind = "gap"
	DeadLetter   Kind = "dead_letter"
	BlindSpot    Kind = "blind_spot"
	SilentSource Kind = "silent_source"
	Stale        Kind = "stale"
	Unwatched    Kind = "unwatched"
	// Dropped says that the name itself is gone, and with it what depended on it.
	Dropped Kind = "dropped"
	// Cut says that the walk stopped before its end.
	Cut Kind = "cut"
)

// An Objection is one reason not to let a change pass.
type Objection struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Reason is a sentence that a front end makes of the other fields.
	Reason string `json:"reason"`
	Scope
	// Subject names the dependent, the query, the source or the record that it is about.
	Subject string `json:"subject"`
	// SubjectKind is the kind of dependent that Subject is, if it is one, and QueryText a query's text.
	SubjectKind string `json:"subject_kind,omitempty"`
	QueryText   string `json:"query_text,omitempty"`
	// Changed is the name whose change it objects to, where it does not hold for whole tables.
	Changed string `json:"changed,omitempty"`
	// Detail is the cause as its producer gave it.
	Detail string `json:"detail"`
	// Since and LastSeen bound the time that it is about, as far as that is known.
	Since    time.Time `json:"since,omitzero"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	// ReturnsAfter is the TIME of the line that accepts it. It is set where going
	// on past that time would be news, as it is for a query that was said to be gone.
	ReturnsAfter time.Time `json:"returns_after,omitzero"`
	// Elsewhere says that it holds for other tables, and only a strict policy raises it.
	Elsewhere bool `json:"elsewhere"`
	Accepted  bool `json:"accepted"`
}

// ID returns the ID of the objection that the parts identify. Users commit IDs to
// their repositories, so neither this function nor a caller's parts may change.
func ID(kind Kind, parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%s-%x", strings.ReplaceAll(string(kind), "_", "-"), hash.Sum(nil)[:6])
}

// UseID identifies one dependent's use of a column or an object, which is given by
// its qualified name. A query is the same one whoever runs it, and has no version.
func UseID(used, kind, dependent, version string) string {
	return ID(Use, used, kind, dependent, version)
}

// GapID identifies the gaps of one dependent, as UseID does its uses.
func GapID(kind, dependent, version string) string { return ID(Gap, kind, dependent, version) }

// Standing returns the objections that are not accepted. A gate passes if there is none.
func Standing(objections []Objection) []Objection {
	return slices.DeleteFunc(slices.Clone(objections), func(o Objection) bool { return o.Accepted })
}
