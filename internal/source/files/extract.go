package files

import (
	"context"
	"errors"
	"io"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// ErrRejected says that some input was refused. Each cause has been written to Stderr.
var ErrRejected = errors.New("some input was rejected")

// An Extraction is one run of ingest extract.
type Extraction struct {
	Paths  []string
	Decode history.Options
	// Format is one of Formats.
	Format   string
	Indirect bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run writes the edges of each statement to Stdout, and gaps and errors to
// Stderr. A bad record does not stop it.
func (j *Extraction) Run(ctx context.Context) error {
	bar := progress.Hidden(j.Stderr)
	if !progress.IsTerminal(j.Stdout) {
		bar = progress.NewBytes(j.Stderr, "extracting", Size(j.Paths))
	}
	defer bar.Close()
	r := run{
		Extraction: j, bar: bar, out: newOutput(j.Stdout, j.Format),
		converter: history.NewConverter(j.Decode, extractor.Extract, history.DefaultCacheBytes),
	}
	for raw, err := range Read(j.Paths, j.Stdin, bar) {
		if err == nil {
			err = r.record(raw)
		}
		if err != nil {
			r.rejected++
			r.say(err.Error())
		}
		if ctx.Err() != nil || r.out.err != nil {
			return errors.Join(ctx.Err(), r.out.flush())
		}
	}
	return r.finish()
}

// A run is the state of a Extraction under way.
type run struct {
	*Extraction
	bar       *progress.Bar
	out       *output
	converter *history.Converter
	runs      pendingRuns

	records, skipped, rejected int
}

func (r *run) say(message string) { r.bar.Printf("%s", terminal.Safe(message)) }

func (r *run) record(raw history.RawRecord) error {
	converted, err := r.converter.Convert(raw.Data)
	if err != nil {
		return raw.Locate(err)
	}
	r.records++
	if converted.RunPiece != nil {
		if err := r.runs.add(*converted.RunPiece); err != nil {
			return raw.Locate(err)
		}
	} else if len(converted.Statements) == 0 {
		r.skipped++
	}
	r.statements(converted.Statements)
	return nil
}

func (r *run) statements(statements []lineage.Statement) {
	for i := range statements {
		statement := &statements[i]
		if statement.Lineage == nil {
			continue
		}
		for j := range statement.Lineage.Targets {
			target := &statement.Lineage.Targets[j]
			for e := range edgesOf(statement, target, r.Indirect) {
				r.out.add(e)
			}
			for _, gap := range target.Gaps {
				name := target.Relation.QualifiedName()
				if gap.Column != "" {
					name += "." + lineage.QuoteName(gap.Column)
				}
				r.say(statement.QueryID + ": gap in the sources of " + name + ": " + gap.Reason)
			}
		}
	}
}

func (r *run) finish() error {
	idle := 0
	for _, pieces := range r.runs.inOrder() {
		statements := history.AssembleRun(pieces)
		if len(statements) == 0 {
			idle++
		}
		r.statements(statements)
	}
	if err := r.out.flush(); err != nil {
		return err
	}
	if idle > 0 {
		r.say(terminal.Count(idle, "OpenLineage run") + " gave nothing: failed, unfinished or without outputs")
	}
	if r.skipped > 0 {
		r.say("skipped " + terminal.Count(r.skipped, "record") + " with no lineage: failed statements, heartbeats or other log lines")
	}
	if r.rejected > 0 {
		r.say(terminal.Count(r.rejected, "error") + "; read " + terminal.Count(r.records, "good record"))
		return ErrRejected
	}
	if r.out.count == 0 {
		r.say("no edges in " + terminal.Count(r.records, "record"))
	}
	return nil
}
