package openlineage

import (
	"strings"

	"github.com/go-json-experiment/json"

	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// maxSQLBytes is how much of a run's SQL is kept, to check its lineage against.
// An edge shows less of it.
const maxSQLBytes = 256 << 10

// setSQL keeps sql without its literals. The report's datasets must have been
// read, since they tell a quoted name from a quoted string.
func (r *report) setSQL(sql, dialect string) {
	var names map[string]bool
	isName := func(name string) bool {
		if names == nil {
			names = r.names()
		}
		return names[strings.ToLower(name)]
	}
	r.SQL = lineage.CleanText(foreignsql.Redact(lineage.CleanText(sql, 4*maxSQLBytes), dialect, isName), maxSQLBytes)
}

// names returns the names of all datasets and columns, in lower case.
func (r *report) names() map[string]bool {
	names := map[string]bool{}
	add := func(list ...string) {
		for _, name := range list {
			names[strings.ToLower(name)] = true
		}
	}
	for i := range r.Datasets {
		d := &r.Datasets[i]
		add(d.identifier().relation().Name)
		add(valueOf(d.Schema)...)
		links, _ := d.links()
		for _, l := range links {
			add(l.From, l.To)
		}
	}
	delete(names, "")
	return names
}

// CleanPiece removes literals and credentials from a piece that an earlier release stored.
// One that cannot be read is returned as it is.
func CleanPiece(payload []byte) []byte {
	var r report
	if json.Unmarshal(payload, &r) != nil {
		return payload
	}
	clean := func(namespace *string) { *namespace = foreign.WithoutCredentials(*namespace) }
	clean(&r.Job)
	for i := range r.Datasets {
		d := &r.Datasets[i]
		clean(&d.Namespace)
		declared := valueOf(d.Declared)
		for j := range declared {
			if declared[j].Dataset == noDataset {
				clean(&declared[j].From) // the label of a job
			}
		}
		if d.Lifecycle != nil {
			clean(&d.Lifecycle.Previous.Namespace)
		}
		if d.Symlinks != nil {
			clean(&d.Symlinks.Table.Namespace)
			for j := range d.Symlinks.Names {
				clean(&d.Symlinks.Names[j].Namespace)
			}
		}
	}
	r.setSQL(r.SQL, "")
	cleaned, err := json.Marshal(&r)
	if err != nil {
		return payload
	}
	return cleaned
}

// CleanQueryID removes credentials from the query ID that an earlier release gave a declaration.
func CleanQueryID(id string) string {
	if sort, label, _ := strings.Cut(id, ":"); label != "" && (sort == "job" || sort == "dataset") {
		return sort + ":" + foreign.WithoutCredentials(label)
	}
	return id
}

// CleanReason removes credentials from the reason that an earlier release gave a gap.
func CleanReason(reason string) string {
	label, namesJob := strings.CutPrefix(reason, reasonFromJob)
	if !namesJob {
		return reason
	}
	return reasonFromJob + foreign.WithoutCredentials(strings.TrimSuffix(label, reasonFromJobEnd)) + reasonFromJobEnd
}
