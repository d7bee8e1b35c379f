// Package openlineage reads and writes OpenLineage events.
//
// An event is first cut down to a report. The reports of a run are stored as
// pieces and merged by AssembleRun; any other becomes statements at once.
package openlineage

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

// Options give events what they lack.
type Options struct {
	// Tenant is required.
	Tenant string
	// NamespaceAliases maps other spellings of a namespace to the one that is stored.
	NamespaceAliases map[string]string
	// TableSymlinks names a location by the table that its symlinks facet gives.
	TableSymlinks bool
}

var states = map[string]state{
	"START": started, "RUNNING": running, "COMPLETE": completed,
	"FAIL": failed, "ABORT": failed, "OTHER": other, "": other,
}

// Decode reads one run, job or dataset event. Its lineage is in statements, or in a
// piece of a run. Further statements describe its datasets. Its error is a
// *lineage.RejectError.
func Decode(payload []byte, options Options) ([]lineage.Statement, *lineage.RunPiece, error) {
	var e event
	if err := e.unmarshal(payload); err != nil {
		return nil, nil, err
	}
	at, err := foreign.ParseTime("/eventTime", e.EventTime)
	if err != nil {
		return nil, nil, err
	}
	r := reader{aliases: options.NamespaceAliases, tableSymlinks: options.TableSymlinks, annotations: describer{}}
	statements, piece, err := r.read(&e, options.Tenant, at)
	if err != nil {
		return nil, nil, err
	}
	if len(r.synonyms) > 0 {
		statements = append(statements, lineage.Statement{
			Tenant: options.Tenant, Order: lineage.Order{Time: at, QueryID: "symlinks"}, Synonyms: r.synonyms,
			Details: lineage.Details{Origin: lineage.FromOpenLineage},
		})
	}
	return append(statements, r.annotations.statements(options.Tenant, at, valueOf(e.Run).ID)...), piece, nil
}

func (r *reader) read(e *event, tenant string, at time.Time) ([]lineage.Statement, *lineage.RunPiece, error) {
	if e.Run == nil && e.Job == nil && e.Dataset != nil {
		statements, err := r.datasetEvent(e.Dataset, tenant, at)
		return statements, nil, err
	}
	if err := r.readJob(e); err != nil {
		return nil, nil, err
	}
	if e.Run != nil {
		return r.runEvent(e, tenant, at)
	}
	if len(e.Outputs) == 0 && e.Job.Facets.Lineage == nil {
		return nil, nil, nil // it only describes the job
	}
	return r.declare(tenant, at, "job", e.Job.identifier), nil, nil
}

// unmarshal lets free text hold invalid UTF-8, such as half of a surrogate
// pair. A name is never repaired, since that could make two of them equal.
func (e *event) unmarshal(payload []byte) error {
	err := foreign.Unmarshal(payload, e)
	if reject, ok := errors.AsType[*lineage.RejectError](err); !ok || reject.Class != lineage.Malformed {
		return err
	}
	if *e = (event{}); foreign.Unmarshal(payload, e, jsontext.AllowInvalidUTF8(true)) != nil {
		return err
	}
	names, job := *e, valueOf(e.Job)
	names.Job, job.Facets.SQL.Query = &job, ""
	text, _ := json.Marshal(&names, json.WithMarshalers(withoutFreeText))
	if text == nil || bytes.ContainsRune(text, utf8.RuneError) {
		return err
	}
	return nil
}

// withoutFreeText leaves out the fields that may be of any type, none of which is a name.
var withoutFreeText = json.MarshalFunc(func(*any) ([]byte, error) { return []byte("null"), nil })

func (r *reader) runEvent(e *event, tenant string, at time.Time) ([]lineage.Statement, *lineage.RunPiece, error) {
	if err := foreign.Required("/run/runId", e.Run.ID); err != nil {
		return nil, nil, err
	}
	if r.State = states[strings.ToUpper(e.EventType)]; r.State == 0 {
		return nil, nil, lineage.Invalidf("/eventType", "expected START, RUNNING, COMPLETE, ABORT, FAIL or OTHER, found %.40q", e.EventType)
	}
	jobType := e.Job.Facets.Type
	r.Continuous = strings.EqualFold(jobType.Processing, "STREAMING") || strings.EqualFold(jobType.Processing, "SERVICE")
	r.Incomplete = e.Run.Facets.ExtractionError.FailedTasks > 0
	if r.State == completed {
		r.countRows(e)
	}
	if r.Continuous && jobType.Emission.ContentMode == "COMPLETE_SNAPSHOT" {
		// Each window may name new datasets, so pieces would pile up; and none needs another.
		return r.statements(lineage.Statement{Tenant: tenant, Order: lineage.Order{Time: at, QueryID: e.Run.ID}}), nil, nil
	}
	payload, err := json.Marshal(&r.report)
	if err != nil {
		return nil, nil, &lineage.RejectError{Class: lineage.Panicked, Reason: "cannot encode the run's piece: " + err.Error()}
	}
	return nil, &lineage.RunPiece{Tenant: tenant, RunID: e.Run.ID, Time: at, Payload: payload}, nil
}

func (r *reader) countRows(e *event) {
	add := func(total **int64, rows *float64) {
		if rows != nil && math.Abs(*rows) < math.MaxInt64 {
			*total = new(valueOf(*total) + int64(*rows))
		}
	}
	for _, d := range e.Inputs {
		add(&r.ScanRows, d.InputFacets.Statistics.Rows)
	}
	for _, d := range e.Outputs {
		add(&r.WrittenRows, d.OutputFacets.Statistics.Rows)
	}
}

func (r *reader) datasetEvent(d *dataset, tenant string, at time.Time) ([]lineage.Statement, error) {
	i, err := r.readDataset(d, true)
	if err != nil {
		return nil, foreign.Under(err, "dataset")
	}
	info := &r.Datasets[i]
	r.Explicit = true
	if len(valueOf(info.Schema)) > 0 && info.change() != "DROP" && info.change() != "RENAME" {
		info.Lifecycle = &lifecycle{Change: "ALTER"} // it states the whole dataset
	}
	id := identifier{info.Namespace, info.Name}
	if d.Facets.Lineage != nil || d.Facets.ColumnLineage != nil {
		return r.declare(tenant, at, "dataset", id), nil
	}
	return r.statements(declaration(tenant, at, "dataset", id)), nil
}

func declaration(tenant string, at time.Time, sort string, id identifier) lineage.Statement {
	return lineage.Statement{
		Tenant:  tenant,
		Order:   lineage.Order{Time: at, Sequence: 1, QueryID: foreign.Label(sort + ":" + id.label())},
		Details: lineage.Details{Evidence: lineage.Unexecuted, Origin: lineage.FromOpenLineage},
	}
}

// declare replaces what a job or dataset declared before. Its edges and gaps share one
// handle, which is withdrawn just before they are given.
func (r *reader) declare(tenant string, at time.Time, sort string, id identifier) []lineage.Statement {
	sum := sha256.Sum256(fmt.Appendf(nil, "openlineage %s %q %q", sort, id.Namespace, id.Name))
	handle := hex.EncodeToString(sum[:16])
	withdrawal := declaration(tenant, at, sort, id)
	statements := r.statements(withdrawal)
	for _, statement := range statements {
		for k := range statement.Lineage.Targets {
			target := &statement.Lineage.Targets[k]
			target.GapsHandle = handle
			for i := range target.Sources {
				target.Sources[i].Handle = handle
			}
		}
	}
	withdrawal.Sequence, withdrawal.Withdrawn = 0, []string{handle}
	return append([]lineage.Statement{withdrawal}, statements...)
}
