package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// A bodyKey is the same for the runs of one routine or one trigger, before and after a change.
type bodyKey struct {
	block   *trial.Subject
	routine string
	// table is a trigger's, as it is after the change.
	table   *inventory.Relation
	trigger string
}

func keyOf(run *trial.Run, table *inventory.Relation) bodyKey {
	switch {
	case run.Block != nil:
		return bodyKey{block: run.Block}
	case run.Trigger != nil:
		return bodyKey{routine: run.Definition.Label(), table: table, trigger: run.Trigger.Name}
	}
	return bodyKey{routine: run.Definition.Label()}
}

// judgeRoutines goes by the routines that there are after the change, so one that it mends or drops is no finding.
func (j *judge) judgeRoutines() {
	earlier := map[bodyKey][]*trial.Run{}
	for _, run := range j.before.Runs {
		var table *inventory.Relation
		if run.Trigger != nil {
			was := j.before.Inventory.Relation(run.Trigger.Table)
			if table = j.diff.Itself(was); table == nil {
				table = j.diff.Successor(was)
			}
		}
		earlier[keyOf(run, table)] = append(earlier[keyOf(run, table)], run)
	}
	for _, run := range j.after.Runs {
		var table *inventory.Relation
		if run.Trigger != nil {
			table = j.after.Inventory.Relation(run.Trigger.Table)
		}
		j.judgeRun(counterpart(earlier[keyOf(run, table)], run), run)
	}
}

// counterpart picks the earlier run that is most like a later one, or returns nil.
func counterpart(earlier []*trial.Run, later *trial.Run) *trial.Run {
	if len(earlier) == 0 {
		return nil
	}
	return slices.MaxFunc(earlier, func(a, b *trial.Run) int { return a.Likeness(later) - b.Likeness(later) })
}

func (j *judge) dependentOf(run *trial.Run) dependent {
	if run.Block != nil {
		return j.bySubject[run.Block].dependent()
	}
	d := dependent{kind: lineage.RoutineDependent, schema: run.Definition.Schema, version: run.Definition.Version()}
	d.name = dependents.RoutineName(j.scope.Database, run.Definition)
	if trigger := run.Trigger; trigger != nil {
		d.kind, d.version = lineage.TriggerDependent, dependents.TriggerVersion(run.Definition, trigger)
		table := j.after.Inventory.Relation(trigger.Table)
		d.name, d.schema = j.object(table.Name)+"."+lineage.QuoteName(trigger.Name), table.Schema
	}
	return d
}

// usageOf sums up the statements that lead to a run.
func (j *judge) usageOf(run *trial.Run) (usage Usage) {
	seen := map[*trial.Subject]bool{}
	for _, subject := range run.Subjects() {
		if !seen[subject] {
			seen[subject] = true
			usage.add(j.bySubject[subject].Usage)
		}
	}
	return usage
}

// judgeRun compares a body's statements by their texts. before is nil for a routine or a trigger that is new.
func (j *judge) judgeRun(before, after *trial.Run) {
	d := j.dependentOf(after)
	if before == nil && !after.Called {
		j.noteIfBroken(after)
		return
	}
	earlier := map[string][]*trial.Step{}
	if before != nil {
		d.Usage = j.usageOf(before)
		for _, step := range before.Steps {
			earlier[step.Text] = append(earlier[step.Text], step)
		}
	} else {
		d.Usage = j.usageOf(after)
	}
	breaks := false
	for _, step := range after.Steps {
		var was *trial.Step
		if same := earlier[step.Text]; len(same) > 0 {
			was, earlier[step.Text] = same[0], same[1:]
		}
		breaks = j.judgeStep(d, before, after, was, step) || breaks
	}
	if before == nil || breaks {
		return
	}
	rows := trial.Uses{}
	for field, named := range before.Named {
		rows[field], rows[trial.Column{Relation: field.Relation}] = named, true
	}
	for _, step := range before.Steps {
		maps.Copy(rows, wholeRows(step.Outcome))
	}
	if !j.judgeKeys(d, rows, keysOf(after)) {
		j.survivors = append(j.survivors, survivor{dependent: d, uses: before.Named})
	}
}

// keysOf returns a trigger's arguments, and the strings that follow an operator on JSON. It never returns nil.
func keysOf(run *trial.Run) []string {
	spelled := []string{}
	if run.Trigger != nil {
		spelled = append(spelled, run.Trigger.Arguments...)
	}
	tokens := sqltext.Tokens(run.Definition.Source)
	for i, token := range tokens {
		if token.Kind == sqltext.String && i > 0 && tokens[i-1].IsAny(">", "-", "?", "[") {
			spelled = append(spelled, token.Value())
		}
	}
	return spelled
}

func (j *judge) noteIfBroken(run *trial.Run) {
	for _, step := range run.Steps {
		if step.Has(trial.Binding) {
			j.report.note(BrokenAnew, "The new routine %s, which nothing calls yet, would fail at its line %d: %s.",
				run.Definition.Label(), step.Line, withoutValues(step.Faults[len(step.Faults)-1]))
			return
		}
	}
}

// judgeStep reports whether one statement of a body breaks. was is nil for one that the change wrote.
func (j *judge) judgeStep(d dependent, before, after *trial.Run, was, now *trial.Step) (breaks bool) {
	whole := d
	if after.Block == nil && now.Text != "" {
		d.text, d.where = excerpt(after, now), fmt.Sprintf("%s, line %d: ", after.Definition.Label(), now.Line)
	}
	var earlier *trial.Outcome
	if was != nil {
		earlier = was.Outcome
	} else if before != nil {
		earlier = faultsOf(before, now)
	}
	r := reachOf(now.Text, earlier, now.Outcome)
	if before != nil {
		r.addFields(before.Named)
	}
	// One that did not bind before may now fail at a later stage, which is no news.
	if was == nil || !was.Has(trial.Binding) {
		breaks = j.judgeStatement(d, r, earlier, now.Outcome)
	}
	if !breaks && was != nil {
		breaks = j.judgeVariables(d, r, was, now)
		j.judgeLoad(d, r, was.Outcome, now.Outcome)
	}
	if now.Gap != "" && !breaks {
		names := union(now.GapNames, j.before.Inventory.Known(sqltext.PossibleNames(now.Text)))
		if was != nil {
			names = union(names, was.GapNames)
		} else {
			names = union(names, j.before.Inventory.Known(sqltext.PossibleNames(after.Definition.Source)))
		}
		namesNone := len(now.GapNames) == 0 && (was == nil || len(was.GapNames) == 0)
		j.doubt(whole, now.Gap, names, namesNone && after.Called)
	}
	return breaks
}

// excerpt returns a statement's text, or for a mere expression the line in which it stands.
func excerpt(run *trial.Run, step *trial.Step) string {
	lines := strings.Split(run.Definition.Source, "\n")
	if statistics.Unwrap(step.Text).Kind != statistics.Other || step.Line < 1 || step.Line > len(lines) {
		return step.Text
	}
	// The line may begin within a string, whose content must not pass for code.
	start := len(strings.Join(lines[:step.Line-1], "\n"))
	for _, token := range sqltext.Tokens(run.Definition.Source) {
		if token.Offset >= start {
			line, _, _ := strings.Cut(run.Definition.Source[token.Offset:], "\n")
			return line
		}
	}
	return step.Text
}

// faultsOf returns those faults of a rewritten statement that its routine had already.
func faultsOf(before *trial.Run, now *trial.Step) *trial.Outcome {
	known := &trial.Outcome{Named: trial.Uses{}, Reached: trial.Uses{}}
	for _, step := range before.Steps {
		for _, fault := range step.Faults {
			if slices.ContainsFunc(now.Faults, func(own trial.Fault) bool { return own.Message == fault.Message }) {
				known.Faults = append(known.Faults, fault)
			}
		}
	}
	return known
}

// addFields adds those of a routine's fields, such as NEW.total, that one of its statements may mean.
func (r *reach) addFields(fields trial.Uses) {
	words := sqltext.PossibleNames(r.text)
	for field := range fields {
		r.before[trial.Column{Relation: field.Relation}] = true
		if containsAll(words, []string{field.Name}) {
			r.named[field], r.before[field] = true, true
		}
	}
}

// judgeVariables covers SELECT * INTO a, b, where PL/pgSQL minds neither too few columns nor too many.
func (j *judge) judgeVariables(d dependent, r reach, was, now *trial.Step) (breaks bool) {
	for i, column := range was.Into {
		switch {
		case was.Variables > 1 && i >= was.Variables, len(now.Into) == 0:
			return false
		case i >= len(now.Into) && was.Variables > 1:
			j.find(Breaks, j.blame(r, trial.Fault{})[0], d, "a variable would be left null, with no error")
			return true
		case i >= len(now.Into), column.Relation == 0, now.Into[i].Relation == 0, j.same(column, now.Into[i]):
		case i > 0 && was.Variables == 1:
			j.find(Unknown, j.blame(r, trial.Fault{})[0], d, "the columns that go into a row by position have moved")
			return true
		default:
			j.findShift(d, r, column, now.Into[i], "a variable would take %[2]s in place of %[1]s, with no error")
			return true
		}
	}
	return false
}
