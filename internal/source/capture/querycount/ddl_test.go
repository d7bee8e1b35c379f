package querycount

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/command"
	"headwater/lineage"
)

// Each step is a session, + to make or - to drop, and an object. One with a dot is a view.
func TestOnlyAJobsDDLCounts(t *testing.T) {
	for steps, want := range map[string]string{
		"a+i":                           "",
		"a+i b-i":                       "",
		"a+i a-i":                       "count i",
		"a+i b+i b-i":                   "count i",
		"a+s.v b-s.v":                   "",
		"a+s.v a-s.v":                   "count s.v",
		"a+s.v a-s.v b+s.v":             "count s.v, end s.v",
		"a+s.v b-s.v b+s.v c-s.v":       "count s.v",
		"a+s.v a-t.v b+t.v a-s.v b+t.v": "count s.v",
	} {
		var ddl DDL
		var got []string
		count := func(q *Query) *lineage.Dependent {
			got = append(got, "count "+q.Name)
			return &q.Dependent
		}
		for step := range strings.FieldsSeq(steps) {
			session, object := step[:1], step[2:]
			name := command.Table{Name: object}
			if schema, view, isView := strings.Cut(object, "."); isView {
				name = command.Table{Schema: schema, Name: view}
			}
			if step[1] == '-' {
				ddl.Drop(session, name, count)
				continue
			}
			run := &Run{Query: NewQuery(lineage.Dependent{Name: object}), Session: session, Makes: name}
			counts, ended := ddl.Add(run)
			if counts {
				count(&run.Query)
			}
			if i := slices.IndexFunc(ended, func(d lineage.Dependent) bool { return d.Ended }); i >= 0 {
				got = append(got, "end "+ended[i].Name)
			}
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%s gives %q, want %q", steps, got, want)
		}
	}
}
