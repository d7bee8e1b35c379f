// Package trial has the copy's server bind and plan statements, and all the routines
// and triggers that there are, in one state of the schema. It judges nothing: it
// records how each fared, so that two trials can be compared.
package trial

import (
	"context"
	"errors"
	"fmt"

	"headwater/internal/check/inventory"
	"headwater/internal/check/sandbox"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
)

// A Trial is the work on one state of a sandbox. It is not for concurrent use.
//
// Call Try for each subject and then Finish. Only then are the outcomes complete.
type Trial struct {
	Inventory *inventory.Inventory
	// Runs are in the order in which they were reached.
	Runs []*Run

	box               *sandbox.Sandbox
	binding, planning *session
	tables            *pgtree.MapCatalog
	paths             map[string]string
	// answers remembers what the server said to questions that many statements raise.
	answers  map[question]string
	outcomes []*Outcome
	resolver *Resolver

	binder      *routine.Binder
	definitions []*routine.Definition
	routines    map[pgtree.OID]*routine.Definition
	// triggers are those that fire, by each table for whose rows they do.
	triggers map[pgtree.OID][]*pgtree.Trigger
	runs     map[runKey]*Run
}

// Begin starts a trial of a sandbox as it is now. The caller closes it.
func Begin(ctx context.Context, box *sandbox.Sandbox) (*Trial, error) {
	t := &Trial{box: box, paths: map[string]string{}, answers: map[question]string{}, runs: map[runKey]*Run{}}
	if err := t.begin(ctx); err != nil {
		t.Close(ctx)
		return nil, err
	}
	return t, nil
}

func (t *Trial) begin(ctx context.Context) (err error) {
	if t.Inventory, err = inventory.Read(ctx, t.box.Catalog(), t.box.Original); err != nil {
		return err
	}
	t.tables = t.Inventory.Catalog()
	var bindErr, planErr error
	t.binding, bindErr = connect(ctx, t.box, printingTrees)
	t.planning, planErr = connect(ctx, t.box, nil)
	if err := errors.Join(bindErr, planErr); err != nil {
		return fmt.Errorf("connect to the copy: %w", err)
	}
	return t.loadRoutines(ctx)
}

// Close ends the trial's sessions. Its outcomes stay as they are.
func (t *Trial) Close(ctx context.Context) {
	for _, s := range []*session{t.binding, t.planning} {
		if s != nil && s.conn != nil {
			_ = s.conn.Close(ctx) // it may have been cut off already
		}
	}
}

// Finish tries the routines and triggers that no subject reached, and completes all outcomes.
// earlier is the trial before the change, if this is the one after.
func (t *Trial) Finish(ctx context.Context, earlier *Trial) error {
	if err := t.tryUnreached(ctx, earlier); err != nil {
		return err
	}
	filled := t.filledByTriggers()
	for _, outcome := range t.outcomes {
		t.checkRequiredColumns(outcome, filled)
	}
	return nil
}

// pathOf returns the search path with which a role's sessions start.
func (t *Trial) pathOf(ctx context.Context, role string) (path string, err error) {
	path, known := t.paths[role]
	if !known {
		path, err = t.box.SearchPath(ctx, role)
		t.paths[role] = path
	}
	return path, err
}

// callerFor leaves out a role whose privileges the copy cannot show.
func (t *Trial) callerFor(role, path string) caller {
	if !t.box.Mirrors(role) {
		role = ""
	}
	return caller{role, path}
}
