package querycount

import (
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/platform/lists"
	"headwater/lineage"
)

// maxDDL bounds the statements that are remembered.
const maxDDL = 10_000

// DDL are the latest statements that would be uses if they ran again, oldest first.
//
// A migration's DDL runs once, so it is no use of the columns that it names. A job's runs
// again, and fails without them. DDL is taken for a job's once it has run twice on the same
// tables, or one session has both made and dropped its object, in either order:
//
//	DROP INDEX by_day; COPY sales FROM STDIN; CREATE INDEX by_day ON sales (day);
//
// A view is a dependent itself, so the statement that makes it counts only while it is gone.
type DDL []*Run

// A Run is the latest of one statement.
type Run struct {
	Query   Query
	Session string
	// Makes is the name of its object. Only a view's has a schema.
	Makes command.Table
	// Repeats says that it is taken for a job's.
	Repeats bool `json:",omitempty"`
	// Standing is the query that stands for a view while that is gone, with only what it takes to end it.
	Standing *lineage.Dependent `json:",omitempty"`
}

// Add takes in a run, which Repeats if its session has dropped what it makes. It reports
// whether the run counts, and returns the end of any query that stood for the same view.
func (d *DDL) Add(run *Run) (counts bool, ended []lineage.Dependent) {
	isView := run.Makes.Schema != ""
	run.Repeats = run.Repeats && !isView
	*d = slices.DeleteFunc(*d, func(earlier *Run) bool {
		same, sameView := earlier.Query.Binding == run.Query.Binding, isView && earlier.Makes == run.Makes
		if run.Repeats = run.Repeats || same; sameView && earlier.Standing != nil {
			ended = append(ended, *earlier.Standing)
		}
		return same || sameView
	})
	*d = lists.WithLatest(*d, run, maxDDL)
	return run.Repeats && !isView, ended
}

// Drop takes in the name of an object that a session has dropped. It calls count for each
// statement that thereby becomes a use. That returns what it has published, or nil.
func (d *DDL) Drop(session string, name command.Table, count func(*Query) *lineage.Dependent) {
	isView := name.Schema != ""
	for _, run := range *d {
		// Other DDL that repeats was counted when it ran.
		if run.Makes != name || !run.Repeats && run.Session != session || run.Repeats && !isView {
			continue
		}
		run.Repeats = true
		if q := count(&run.Query); q != nil && isView {
			run.Standing = &lineage.Dependent{
				Database: q.Database, Kind: q.Kind, Name: q.Name, User: q.User, Application: q.Application, Ended: true,
			}
		}
	}
}
