package check

// What cannot be rehearsed is judged by what a store says that it uses: a dbt model, a
// query whose text is not kept, a view that the copy lacks, a job of another engine.

import (
	"context"
	"errors"
	"slices"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/check/inventory"
	"headwater/lineage"
	"headwater/pgstore"
)

// A storedJudge judges one change by one snapshot.
type storedJudge struct {
	*judge
	store *pgstore.Reader
	// rehearsed holds the IDs of the stored dependents that the rehearsal has judged by itself.
	rehearsed map[string]bool
	// copied holds the names of the parts that the copy has.
	copied map[string]bool
}

// judgeStored returns the store's facts about the change, with the gaps of the rehearsal in their place.
func (j *judge) judgeStored(ctx context.Context, store *pgstore.Reader, change gate.Change) (gate.Facts, error) {
	s := &storedJudge{judge: j, store: store, rehearsed: map[string]bool{}, copied: map[string]bool{}}
	for _, part := range j.before.Inventory.Parts {
		s.copied[j.inDatabase(part.Label())] = true
	}
	for model := range j.models {
		s.copied[j.object(model)] = true
	}
	for _, lack := range j.lacks {
		delete(s.copied, j.inDatabase(strings.ReplaceAll(lack.Name, ",", ", "))) // It has only a stand-in.
	}
	for _, q := range j.queries {
		for _, id := range q.storedIDs {
			s.rehearsed[id] = q.isRehearsed()
		}
	}
	for _, d := range j.stored {
		if slices.Contains(lineage.CatalogDependents, d.Kind) {
			isCode := d.Kind == lineage.ViewDependent || d.Kind == lineage.RoutineDependent ||
				d.Kind == lineage.TriggerDependent || d.Kind == lineage.PolicyDependent
			s.rehearsed[d.DependentID] = !isCode || s.copied[d.UsedBy]
		}
		if j.isProjectsDependent(d.User) {
			s.rehearsed[d.DependentID], s.copied[d.UsedBy] = true, true
		}
	}
	for _, d := range j.diff.Differences {
		if err := s.judgeByStore(ctx, d); err != nil {
			return gate.Facts{}, err
		}
	}
	facts, err := answer.ReadFacts(ctx, store, change.Tables, j.Filter)
	facts.Doubts = s.mergeDoubts(facts.Doubts)
	return facts, err
}

// mergeDoubts leaves out the store's gap in a routine that the change mends. Where both have
// a gap the store's stands, since it knows which tables the routine's callers pass to it.
func (s *storedJudge) mergeDoubts(stored []gate.Doubt) []gate.Doubt {
	own, kept := map[string]bool{}, map[string]bool{}
	for _, doubt := range s.doubts {
		own[doubt.ID] = true
	}
	stored = slices.DeleteFunc(stored, func(doubt gate.Doubt) bool {
		return doubt.Kind == gate.Gap && doubt.Scope == s.scope && doubt.SubjectKind != "" && s.copied[doubt.Subject] &&
			!own[doubt.ID]
	})
	for _, doubt := range stored {
		kept[doubt.ID] = doubt.SubjectKind != string(lineage.QueryDependent)
	}
	for _, doubt := range s.doubts {
		if !kept[doubt.ID] || !doubt.Everywhere {
			stored = append(stored, doubt)
		}
	}
	return stored
}

func (s *storedJudge) judgeByStore(ctx context.Context, d inventory.Difference) error {
	c, verdict := s.causeOf(d), Breaks
	switch {
	case d.Removes() && d.Kind() == lineage.RoutineDependent && len(s.after.Inventory.Known([]string{d.Home.Name})) > 0,
		s.converts(d):
		verdict = Unknown
	case d.What == inventory.LabelsLost:
		return s.judgeLabelsByStore(ctx, d)
	case !d.Removes():
		return s.judgeWriters(ctx, d)
	}
	return s.judgeReaders(ctx, c.name(), c, verdict)
}

func (s *storedJudge) judgeLabelsByStore(ctx context.Context, d inventory.Difference) error {
	for _, relation := range s.before.Inventory.Relations {
		for _, column := range relation.Columns {
			if !s.before.Inventory.Holds(column.Type, d.Type.OID) {
				continue
			}
			name := cause{object: s.object(relation.Name), column: column.Name}.name()
			if err := s.judgeReaders(ctx, name, s.causeOf(d), Unknown); err != nil {
				return err
			}
		}
	}
	return nil
}

func storedDependent(u pgstore.User) dependent {
	d := dependent{kind: u.Kind, name: u.UsedBy, version: u.Version}
	if u.Kind == lineage.QueryDependent {
		d.version, d.text = "", u.QueryText
		d.add(Usage{Roles: []string{u.Role}, Applications: []string{u.Application}, LastSeen: u.LastSeen})
		if u.Calls != nil {
			d.Calls = *u.Calls
		}
	}
	return d
}

// judgeReaders gives a verdict to all that uses a name and was not rehearsed, and lists what lies beyond.
func (s *storedJudge) judgeReaders(ctx context.Context, name string, c cause, verdict Verdict) error {
	question := answer.ImpactQuestion{Names: []answer.Name{{Text: name, Namespace: s.scope.Namespace}}, Filter: s.Filter}
	question.Distance, question.MaxRows = pgstore.DefaultDistance, pgstore.DefaultMaxRows
	impact, err := answer.Impact(ctx, s.store, question)
	if errors.Is(err, pgstore.ErrNotFound) || err == nil && impact.Start.Status == answer.StatusDropped {
		return nil
	}
	if err != nil {
		return err
	}
	for _, use := range impact.Uses {
		if use.Counts && use.Distance == 0 && use.Via == "" && !s.rehearsed[use.DependentID] {
			s.find(verdict, c, storedDependent(use.User), "the store says that it uses that, and it cannot be rehearsed")
		}
	}
	var beyond []answer.Dependent
	for _, d := range impact.Dependents {
		if d.Counts && d.Distance == 1 && s.isOutside(d) {
			s.findDownstream(verdict, c, name, d, "it is filled from that, outside what can be rehearsed")
		} else if d.Counts && d.Namespace != s.scope.Namespace {
			beyond = append(beyond, d)
		}
	}
	for _, o := range impact.Objections {
		if o.Kind == gate.PastDropped || o.Kind == gate.Cut {
			s.addObjection(s.Policy.Accepted.Mark([]gate.Objection{o})[0], c)
		}
	}
	s.findBeyond(c, name, impact.Uses, beyond)
	return nil
}

// findBeyond lists what does not use a name itself, but rests on something that fails for want of it.
func (s *storedJudge) findBeyond(c cause, name string, uses []answer.Use, downstream []answer.Dependent) {
	failing := map[string]bool{}
	for _, f := range s.report.Findings {
		if f.Fails() && f.Verdict == Breaks && f.Change == c.sentence {
			failing[f.Kind] = true
		}
	}
	for _, use := range uses {
		isExposure := use.Kind == lineage.ExposureDependent && !s.rehearsed[use.DependentID]
		if use.Counts && isExposure && failing[string(lineage.ModelDependent)] {
			s.find(Breaks, c, storedDependent(use.User), "it rests on what fails")
		}
	}
	for _, d := range downstream {
		if len(failing) > 0 {
			s.findDownstream(Changes, c, name, d, "it lies downstream of what fails")
		}
	}
}

// isOutside reports whether an edge comes from something that is neither rehearsed nor stored as a use.
func (s *storedJudge) isOutside(d answer.Dependent) bool {
	isHere := d.Namespace == s.scope.Namespace && strings.HasPrefix(d.Object, s.inDatabase(""))
	statesUses := slices.Contains([]lineage.Origin{lineage.FromCapture, lineage.FromScan, lineage.FromDBT},
		d.Process.Origin)
	return !isHere || !statesUses && !s.copied[d.Object]
}

func (s *storedJudge) findDownstream(verdict Verdict, c cause, changed string, d answer.Dependent, effect string) {
	if d.Possible && verdict == Breaks {
		verdict, effect = Unknown, "it is filled from that table, and which columns it takes is unknown"
	}
	name := cause{object: d.Object, column: d.Column}.name()
	accepted := gate.Objection{ID: gate.ID(gate.Dependent, changed, d.Namespace, name), ReturnsAfter: d.Process.UpdatedOn}
	f := s.about(verdict, c, effect)
	f.ID, f.Dependent, f.Kind, f.Namespace = accepted.ID, name, string(gate.Dependent), d.Namespace
	f.add(Usage{Roles: []string{d.Process.User}, LastSeen: d.Process.UpdatedOn})
	f.Accepted, f.AcceptLine = s.Policy.Accepted.Accepts(f.ID, f.LastSeen), accepted.AcceptLine()
	s.report.add(f)
}

// judgeWriters covers a column that is now required, where a writer that was not rehearsed does not give it.
func (s *storedJudge) judgeWriters(ctx context.Context, d inventory.Difference) error {
	if !s.makesRequired(d) {
		return nil
	}
	table := pgstore.Match{Object: s.object(d.Home), Namespace: s.scope.Namespace}
	uses, err := s.store.Uses(ctx, []pgstore.Match{table}, pgstore.DefaultMaxRows)
	gives := map[string]bool{}
	for _, use := range uses {
		gives[use.DependentID] = gives[use.DependentID] || use.How == lineage.Write && use.Column == d.ColumnName()
	}
	for _, use := range uses {
		id := use.DependentID
		if use.How == lineage.Write && use.Column != "" && use.Via == "" && s.counting[id] && !s.rehearsed[id] && !gives[id] {
			s.find(Unknown, s.causeOf(d), storedDependent(use.User),
				"it writes the table without that column, and cannot be rehearsed")
		}
	}
	return err
}
