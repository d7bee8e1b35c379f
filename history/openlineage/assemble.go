package openlineage

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"headwater/lineage"
)

type timedReport struct {
	report
	piece lineage.RunPiece
}

// AssembleRun returns the statements of a run, given its pieces in any order.
// A batch run has none until it completes, and none if any piece says that it
// failed. A streaming job has them from the start, and keeps them if it fails,
// since what it wrote by then stays written.
func AssembleRun(pieces []lineage.RunPiece) []lineage.Statement {
	reports := make([]timedReport, len(pieces))
	for i, piece := range pieces {
		reports[i].piece = piece
		if json.Unmarshal(piece.Payload, &reports[i].report) != nil || !reports[i].sound() {
			reports[i].report = report{State: other, Incomplete: true} // shown as a gap
		}
	}
	slices.SortFunc(reports, func(a, b timedReport) int {
		return cmp.Or(
			a.piece.Time.Compare(b.piece.Time), cmp.Compare(a.State, b.State),
			bytes.Compare(a.piece.Payload, b.piece.Payload))
	})
	var statements []lineage.Statement
	for _, ofOneJob := range byJob(reports) {
		statements = append(statements, assembleJob(ofOneJob)...)
	}
	return statements
}

// byJob parts the reports of jobs that merely share a run ID, as Dagster's assets do.
// Other producers rename a job while it runs. Then only one of its names has both a start and an end.
func byJob(reports []timedReport) [][]timedReport {
	var (
		jobs         [][]timedReport
		index        = map[string]int{}
		isDagsterRun bool
	)
	for _, r := range reports {
		if _, known := index[r.Job]; !known {
			index[r.Job], jobs = len(jobs), append(jobs, nil)
		}
		jobs[index[r.Job]] = append(jobs[index[r.Job]], r)
		isDagsterRun = isDagsterRun || r.Producer == dagster
	}
	whole := 0
	for _, job := range jobs {
		starts := slices.ContainsFunc(job, func(r timedReport) bool { return r.State == started })
		ends := slices.ContainsFunc(job, func(r timedReport) bool { return r.State == completed || r.State == failed })
		if starts && ends {
			whole++
		}
	}
	if isDagsterRun || whole > 1 {
		return jobs
	}
	return [][]timedReport{reports}
}

// assembleJob takes reports oldest first.
func assembleJob(reports []timedReport) []lineage.Statement {
	var whole report
	last := map[state]time.Time{}
	for i := range reports {
		whole.absorb(&reports[i].report)
		last[reports[i].State] = reports[i].piece.Time
	}
	start, hasStart := last[started]
	end, complete := last[completed]
	_, hasFailed := last[failed]
	switch {
	case whole.Continuous:
		end = reports[len(reports)-1].piece.Time
	case hasFailed || !complete:
		return nil
	}
	first := reports[0].piece
	base := lineage.Statement{Tenant: first.Tenant, Order: lineage.Order{Time: end, QueryID: first.RunID}}
	if hasStart && complete && !end.Before(start) {
		base.DurationMS = new(float64(end.Sub(start).Microseconds()) / 1000)
	}
	whole.ran, whole.hasStart = true, hasStart
	return whole.statements(base)
}

// sound reports whether every link of a stored report points at one of its datasets.
func (r *report) sound() bool {
	astray := func(l link) bool { return l.Dataset < noDataset || l.Dataset >= len(r.Datasets) }
	return !slices.ContainsFunc(r.Datasets, func(d datasetInfo) bool {
		return slices.ContainsFunc(valueOf(d.Mapped), astray) || slices.ContainsFunc(valueOf(d.Declared), astray)
	})
}

// absorb adds a newer report to r, and uses it up.
func (r *report) absorb(newer *report) {
	r.Job, r.SQL = cmp.Or(newer.Job, r.Job), cmp.Or(newer.SQL, r.SQL)
	r.WrittenRows, r.ScanRows = cmp.Or(newer.WrittenRows, r.WrittenRows), cmp.Or(newer.ScanRows, r.ScanRows)
	r.Continuous, r.Incomplete = r.Continuous || newer.Continuous, r.Incomplete || newer.Incomplete
	r.Producer = cmp.Or(newer.Producer, r.Producer)
	r.Partitions, r.Seeds = r.Partitions || newer.Partitions, r.Seeds || newer.Seeds
	r.Explicit = newer.Explicit || r.Explicit && !newer.Retracted
	if newer.Retracted {
		for i := range r.Datasets {
			r.Datasets[i].Declared = nil
		}
	}
	moved := make([]int, len(newer.Datasets))
	for i, d := range newer.Datasets {
		moved[i] = r.find(identifier{d.Namespace, d.Name})
	}
	for i := range newer.Datasets {
		d := &newer.Datasets[i]
		redirect(valueOf(d.Mapped), moved)
		redirect(valueOf(d.Declared), moved)
		r.Datasets[moved[i]].update(d)
	}
}

func redirect(links []link, moved []int) {
	for i, l := range links {
		if l.Dataset != noDataset {
			links[i].Dataset = moved[l.Dataset]
		}
	}
}

// update follows the specification: a newer facet replaces the older one whole,
// except that the entries of lineage facets add up.
func (d *datasetInfo) update(newer *datasetInfo) {
	d.Input, d.Output, d.Partial = d.Input || newer.Input, d.Output || newer.Output, d.Partial || newer.Partial
	d.Schema, d.View = cmp.Or(newer.Schema, d.Schema), cmp.Or(newer.View, d.View)
	d.Lifecycle, d.Gaps = cmp.Or(newer.Lifecycle, d.Lifecycle), cmp.Or(newer.Gaps, d.Gaps)
	d.Rebuilt, d.Ephemeral = d.Rebuilt || newer.Rebuilt, d.Ephemeral || newer.Ephemeral
	d.Symlinks = cmp.Or(newer.Symlinks, d.Symlinks)
	if newer.Mapped != nil {
		d.Mapped, d.Planned = newer.Mapped, newer.Planned
	}
	if newer.Declared != nil {
		d.Declared = new(append(valueOf(d.Declared), *newer.Declared...))
	}
}

// unite is update for two parts of one dataset, neither of which is the newer.
func (d *datasetInfo) unite(other *datasetInfo) {
	other.Mapped, other.Gaps = joined(d.Mapped, other.Mapped), joined(d.Gaps, other.Gaps)
	d.update(other)
}

func joined[T any](a, b *[]T) *[]T {
	if a == nil || b == nil {
		return b
	}
	return new(append(*a, *b...))
}
