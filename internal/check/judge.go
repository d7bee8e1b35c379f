package check

import (
	"context"
	"strings"
	"time"

	"headwater/internal/answer/gate"
	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A judge turns the two trials of a rehearsal, and the difference between their schemas, into findings.
type judge struct {
	*rehearsal
	// differences are by the relation that they concern, as it was and as it is, and by a routine's bare name.
	ofRelation, ofNewRelation map[pgtree.OID][]inventory.Difference
	ofRoutine                 map[string][]inventory.Difference
	bySubject                 map[*trial.Subject]*query

	// survivors are the dependents that fail nowhere. They may still mind a new type.
	survivors []survivor
	doubts    []gate.Doubt
	// withinRoutines holds the fingerprints of the statements within routines.
	withinRoutines map[string]bool
}

// A dependent is a query, a routine, a trigger or another thing that a change may affect.
type dependent struct {
	kind lineage.DependentKind
	// schema is where it stands. A query has none.
	name, schema string
	// own says that it is the changed thing itself.
	own bool
	// version changes with its text, so that an accepted finding returns.
	version string
	// text is the statement concerned, and where says where in the dependent that stands.
	text, where string
	Usage
}

// A survivor is a statement that works before and after the change.
type survivor struct {
	dependent
	// These are as they were before.
	uses   trial.Uses
	types  []pgtree.OID
	writes []pgtree.RowWrite
}

func newJudge(r *rehearsal) *judge {
	j := &judge{
		rehearsal:  r,
		ofRelation: map[pgtree.OID][]inventory.Difference{}, ofNewRelation: map[pgtree.OID][]inventory.Difference{},
		ofRoutine: map[string][]inventory.Difference{}, bySubject: map[*trial.Subject]*query{},
	}
	for _, d := range r.diff.Differences {
		if d.Relation != nil {
			j.ofRelation[d.Relation.OID] = append(j.ofRelation[d.Relation.OID], d)
		}
		if d.NewRelation != nil {
			j.ofNewRelation[d.NewRelation.OID] = append(j.ofNewRelation[d.NewRelation.OID], d)
		}
		if d.Kind() == lineage.RoutineDependent {
			j.ofRoutine[d.Home.Name] = append(j.ofRoutine[d.Home.Name], d)
		}
	}
	for _, q := range r.queries {
		j.bySubject[q.subject] = q
	}
	j.withinRoutines = map[string]bool{}
	for _, run := range r.before.Runs {
		for _, step := range run.Steps {
			if run.Block == nil {
				j.withinRoutines[sqltext.Fingerprint(step.Text)] = true
			}
		}
	}
	return j
}

func (j *judge) judge(ctx context.Context) error {
	for _, q := range j.queries {
		j.judgeQuery(q)
	}
	j.judgeRoutines()
	j.judgePublications()
	for _, d := range j.diff.Differences {
		j.judgeDifference(d)
	}
	j.addCoverage()
	return j.judgeDoubts(ctx)
}

// about starts a finding about a part of the change.
func (r *rehearsal) about(verdict Verdict, c cause, effect string) Finding {
	f := Finding{Verdict: verdict, Object: c.object, Column: c.column, Change: c.sentence, Effect: clip(effect),
		Advice: c.advice}
	if f.File, f.Line = r.script.locate(c.words); c.file != "" {
		f.File = c.file
	}
	return f
}

// find adds a finding: what the change does, to whom, and what comes of it.
func (r *rehearsal) find(verdict Verdict, c cause, d dependent, effect string) {
	if r.Filter.IgnoresSchema(d.schema) {
		return
	}
	f := r.about(verdict, c, d.where+effect)
	f.ID = gate.UseID(c.name(), string(d.kind), d.name, d.version)
	f.Dependent, f.Kind, f.Usage, f.Own = d.name, string(d.kind), d.Usage, d.own
	if d.text != "" {
		f.QueryText = shown(d.text)
	}
	// Only a store knows when a query last ran. Without one it may have run just now.
	accepted, lastRun := gate.Objection{ID: f.ID}, time.Time{}
	if d.kind == lineage.QueryDependent {
		if accepted.ReturnsAfter, lastRun = d.LastSeen, d.LastSeen; lastRun.IsZero() {
			lastRun = r.now()
		}
	}
	f.Accepted, f.AcceptLine = r.Policy.Accepted.Accepts(f.ID, lastRun), accepted.AcceptLine()
	r.report.add(f)
}

// now is by the source's clock, if there is a source.
func (r *rehearsal) now() time.Time {
	if r.reading != nil {
		return r.reading.Time
	}
	return time.Now()
}

// object returns a relation's name as answers write it.
func (r *rehearsal) object(name inventory.Name) string { return r.inDatabase(name.String()) }

func (r *rehearsal) inDatabase(name string) string {
	return lineage.QuoteName(r.scope.Database) + "." + name
}

func qualified(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = lineage.QuoteName(part)
	}
	return strings.Join(quoted, ".")
}

func clip(message string) string { return lineage.CleanText(message, maxMessageBytes) }
