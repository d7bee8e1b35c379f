package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/answer/gate"
	"headwater/internal/check/inventory"
	"headwater/internal/check/migration"
	"headwater/internal/check/sandbox"
	"headwater/internal/pg/sqltext"
)

// ChangeKind is the Kind of a finding about the change itself.
const ChangeKind = "change"

// An application is the run of a change on the copy.
type application struct {
	*rehearsal
	box *sandbox.Sandbox
	// skipped says that a statement could not be run, so that a later one may fail for want of it.
	skipped bool
	// last is the ID of the latest step's failure.
	last string
	rowWatch
}

// applyChange runs the change, and reports whether it came to its end.
func (r *rehearsal) applyChange(ctx context.Context, box *sandbox.Sandbox) (finished bool, err error) {
	a := &application{rehearsal: r, box: box, rowWatch: newRowWatch()}
	for _, script := range r.Change {
		a.addStepsThatAreNoSQL(script)
	}
	if len(stepsOf(r.Change)) == 0 && r.Project == nil {
		r.report.note(NotRun, "The change has no statement on its way up.")
	}
	if r.As != "" && box.Role(r.As) == box.Worker() {
		return false, fmt.Errorf("--as: the database has no role %q", r.As)
	}
	var watchErr error
	options := sandbox.ApplyOptions{As: cmp.Or(r.As, r.usualOwner()), MakeRoles: r.Schema != nil, StepLimit: r.StepLimit}
	options.Done = func(session *pgx.Conn, step migration.Step, err error) bool {
		if err != nil {
			return a.stepFailed(step, err)
		}
		a.checkLacks(step)
		watchErr = a.watchRows(ctx, session, step)
		return watchErr == nil
	}
	if finished, err = box.Apply(ctx, r.Change, options); !finished && cmp.Or(err, watchErr) == nil {
		r.report.note(NotRun, "The rehearsal ended at that statement. Nothing else has been checked.")
		// Nobody can accept what has not been looked at.
		if i, found := r.report.byID[a.last]; found && r.report.Findings[i].Accepted {
			r.report.Findings[i].Accepted, r.report.Findings[i].AcceptLine = false, ""
		}
	}
	return finished, cmp.Or(err, watchErr)
}

// usualOwner returns the role that owns the most relations, since whoever made them is likely to make the next.
func (r *rehearsal) usualOwner() string {
	owned := map[string]int{r.original.Owner: 0}
	for _, relation := range r.before.Inventory.Relations {
		if !relation.Attached {
			owned[relation.Owner]++
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(owned)), func(a, b string) int { return owned[a] - owned[b] })
}

func (a *application) addStepsThatAreNoSQL(script migration.Script) {
	var whole strings.Builder
	for _, step := range script.Steps {
		whole.WriteString(step.Text + "\n")
	}
	for _, step := range script.Steps {
		if step.NotSQL == "" {
			continue
		}
		// All of Django's Python steps read alike, so the rest of the script tells them apart.
		f := a.aboutStep(step, Unknown, step.File[strings.LastIndexAny(step.File, `/\`)+1:], strconv.Itoa(step.Line),
			whole.String())
		f.Change, f.Effect = "a step is not SQL", "it is "+step.NotSQL+", which cannot be rehearsed"
		f.Advice = "If it changes the schema, check with --before and --after. If it only moves rows, accept it."
		a.report.add(f)
	}
}

// aboutStep starts a finding about one step. The identity tells it from others with the same text.
func (a *application) aboutStep(step migration.Step, verdict Verdict, identity ...string) Finding {
	id := gate.ID(ChangeKind, append([]string{string(verdict), strings.Join(strings.Fields(step.Text), " ")},
		identity...)...)
	f := Finding{ID: id, AcceptLine: id, Verdict: verdict, Kind: ChangeKind, File: step.File, Line: step.Line}
	f.Dependent, f.QueryText = fmt.Sprintf("%s:%d", step.File, step.Line), shown(step.Text)
	f.Accepted = a.Policy.Accepted.Accepts(id, a.now())
	words := sqltext.Tokens(step.Text)
	for i := range words {
		if relation := a.relationAt(words, i); relation != nil {
			f.Object = a.object(relation.Name)
			for _, word := range words[i+1:] {
				if f.Column == "" && word.IsName() && relation.Column(word.Name()) != nil && !word.IsAny("column", "type") {
					f.Column = word.Name()
				}
			}
			break
		}
	}
	return f
}

// relationAt returns a relation that a token may name, or nil.
func (a *application) relationAt(tokens []sqltext.Token, i int) *inventory.Relation {
	if i == 0 || !tokens[i].IsName() ||
		!tokens[i-1].IsAny(".", "table", "view", "exists", "only", "on", "into", "update", "from") {
		return nil
	}
	schema := "public"
	if tokens[i-1].Is(".") && i > 1 {
		schema = tokens[i-2].Name()
	}
	return a.before.Inventory.Named(inventory.Name{Schema: schema, Name: tokens[i].Name()})
}

// stepFailed judges a step's error, and reports whether to go on.
func (a *application) stepFailed(step migration.Step, err error) (goOn bool) {
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	f := a.aboutStep(step, Unknown)
	f.Change = "a statement cannot be rehearsed"
	switch {
	case !isRefusal:
	case a.wantsRows(step, refusal) && movesRowsOnly(step):
		a.report.note(NotRun, "%s:%d needs rows that the copy lacks, and was left out.", step.File, step.Line)
		return true
	case a.wantsRows(step, refusal):
		f.Advice = "The copy has no rows, which this statement may need."
	case a.lackNamedBy(step) != nil:
		f.Advice = lackAdvice(*a.lackNamedBy(step))
	case isBeyondSandbox(refusal):
		f.Advice = "A rehearsal reaches no file, program or other server, and has no superuser. " +
			"For an extension that this machine lacks, use --scratch."
	case a.skipped && refusal.Code != syntaxError:
		f.Advice = "It may need what an earlier statement, which could not be rehearsed, would have made."
	default:
		f = a.aboutStep(step, Breaks)
		f.Change = "the server refuses the change"
	}
	f.Line, f.Effect = lineOf(step, err), messageOf(a.box, err)
	a.report.add(f)
	a.skipped, a.last = true, f.ID
	return f.Verdict == Unknown || f.Accepted
}

var missingKey = regexp.MustCompile(`is not present in table "(.*)"\.$`)

// wantsRows reports whether a step may have failed only because the copy is empty.
func (a *application) wantsRows(step migration.Step, refusal *pgconn.PgError) bool {
	const foreignKey, divisionByZero, raisedByRoutine = "23503", "22012", "P0"
	if match := missingKey.FindStringSubmatch(refusal.Detail); refusal.Code == foreignKey && match != nil {
		return slices.ContainsFunc(a.before.Inventory.Relations, func(r *inventory.Relation) bool {
			return r.Name.Name == match[1] && a.hasRows(r)
		})
	}
	readsRows := sqltext.NewCursor(step.Text).Has("select") || refusal.Where != ""
	return strings.HasPrefix(refusal.Code, raisedByRoutine) ||
		readsRows && (strings.HasPrefix(refusal.Code, "23") || refusal.Code == divisionByZero || refusal.Code == "22004")
}

func movesRowsOnly(step migration.Step) bool {
	return sqltext.NewCursor(step.Text).Peek().IsAny("insert", "update", "delete", "merge", "with")
}

func isBeyondSandbox(refusal *pgconn.PgError) bool {
	const notPermitted, notSupported, systemError, resources = "42501", "0A000", "58", "53"
	return refusal.Code == notPermitted || strings.HasPrefix(refusal.Code, systemError) ||
		strings.HasPrefix(refusal.Code, resources) ||
		refusal.Code == notSupported && strings.HasPrefix(refusal.Message, "extension ")
}

// checkLacks covers a step that passed only because the copy lacks what it names, as with IF EXISTS.
func (a *application) checkLacks(step migration.Step) {
	if lack := a.lackNamedBy(step); lack != nil {
		f := a.aboutStep(step, Unknown)
		f.Change, f.Effect = "a statement cannot be rehearsed", "it names "+lack.Kind+" "+lack.Name
		f.Advice = lackAdvice(*lack)
		a.report.add(f)
	}
}

func (r *rehearsal) lackNamedBy(step migration.Step) *sandbox.Lack {
	if len(r.lacks) == 0 {
		return nil
	}
	words := sqltext.PossibleNames(step.Text)
	for i, lack := range r.lacks {
		// A name is schema.table, schema.table.part or schema.routine(types). The step may leave the schema out.
		parts := sqltext.NewCursor(lack.Name).Names(".")
		if len(parts) > 1 {
			parts = parts[1:]
		}
		if len(parts) > 0 && containsAll(words, parts) {
			return &r.lacks[i]
		}
	}
	return nil
}

func containsAll(sorted, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool {
		_, found := slices.BinarySearch(sorted, word)
		return !found
	})
}

func lackAdvice(lack sandbox.Lack) string {
	return fmt.Sprintf("The copy lacks %s (%s). A server that can hold it may be given with --scratch.",
		strings.TrimSpace(lack.Kind+" "+lack.Name), lack.Reason)
}

// lineOf returns the line of a step at which an error points.
func lineOf(step migration.Step, err error) int {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Position <= 0 {
		return step.Line
	}
	characters := []rune(step.Text)
	return step.Line + strings.Count(string(characters[:min(int(refusal.Position)-1, len(characters))]), "\n")
}

// maxMessageBytes bounds the server's words in a finding.
const maxMessageBytes = 1000

func messageOf(box *sandbox.Sandbox, err error) string {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err.Error()
	}
	message := refusal.Message
	if refusal.Detail != "" {
		message += " (" + strings.ReplaceAll(refusal.Detail, "\n", "; ") + ")"
	}
	return clip(box.Original(message))
}
