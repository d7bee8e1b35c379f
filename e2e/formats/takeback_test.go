//go:build !interop

package formats_test

import (
	"fmt"
	"testing"

	"headwater/history"
	"headwater/pgstore"
)

const edgesSQL = `SELECT source || ' > ' || target FROM lineage.edges UNION ALL SELECT 'gap in ' || target FROM lineage.gaps`

// lateEvent belongs to the run of copyEvent's second.
func lateEvent(second int, eventType, inputs string) []byte {
	return fmt.Appendf(nil, `{"eventType":%q,"eventTime":"2026-09-01T08:00:%02[2]dZ","run":{"runId":"r%[2]d"},`+
		`"job":{"namespace":"etl","name":"load"},"inputs":[%s]}`, eventType, second, inputs)
}

func overwrite(second int, from, to string) []byte {
	return copyEvent(second, "COMPLETE", "load", from, to, lifecycle("OVERWRITE"))
}

// declaration is a job event that copies db.a to db.t, and reads some other inputs.
func declaration(second int, others string) []byte {
	return fmt.Appendf(nil, `{"eventTime":"2026-09-01T08:00:%02dZ","job":{"namespace":"etl","name":"load"},`+
		`"inputs":[%s%s],"outputs":[%s]}`, second, dataset("db.a"), others, dataset("db.t",
		`"columnLineage":{"fields":{"x":{"inputFields":[{"namespace":"hive://store","name":"db.a","field":"x"}]}}}`))
}

func TestALaterEventTakesBackWhatAnEarlierOneDid(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	rename := `"lifecycleStateChange":{"lifecycleStateChange":"RENAME","previousIdentifier":` + dataset("db.t") + `}`
	for name, c := range map[string]struct {
		events [][]byte
		want   []string
	}{
		"an overwrite that failed": {
			[][]byte{overwrite(1, "db.a", "db.t"), overwrite(2, "db.b", "db.t"), overwrite(3, "db.c", "db.t"), lateEvent(3, "FAIL", "")},
			[]string{"db.b > db.t"},
		},
		"a failed overwrite that is not the newest": {
			[][]byte{overwrite(1, "db.a", "db.t"), overwrite(2, "db.b", "db.t"), overwrite(3, "db.c", "db.t"), lateEvent(2, "ABORT", "")},
			[]string{"db.c > db.t"},
		},
		"a failed overwrite of another name": {
			[][]byte{overwrite(1, "db.a", "db.t"), overwrite(2, "db.b", "w/t=db.t"), lateEvent(2, "FAIL", "")},
			[]string{"db.a > db.t"},
		},
		"a further event leaves the overwrite": {
			[][]byte{overwrite(1, "db.a", "db.t"), overwrite(2, "db.b", "w/t=db.t"), lateEvent(2, "START", "")},
			[]string{"db.b > db.t"},
		},
		"an overwrite that read its output": {
			[][]byte{overwrite(1, "db.a", "db.t"), overwrite(2, "db.b", "db.t"), lateEvent(2, "START", dataset("db.t"))},
			[]string{"db.a > db.t", "db.b > db.t", "gap in db.t"},
		},
		"a drop that failed": {
			[][]byte{overwrite(1, "db.a", "db.t"), copyEvent(2, "COMPLETE", "load", "db.b", "db.t", lifecycle("DROP")), lateEvent(2, "FAIL", "")},
			[]string{"db.a > db.t"},
		},
		"a rename that failed": {
			[][]byte{overwrite(1, "db.a", "db.t"), copyEvent(2, "COMPLETE", "load", "db.b", "db.u", rename), lateEvent(2, "FAIL", "")},
			[]string{"db.a > db.t"},
		},
		"a declaration with a gap": {[][]byte{declaration(1, ""), declaration(2, ","+dataset("db.b"))}, []string{"db.a > db.t", "gap in db.t"}},
		"one that is mended":       {[][]byte{declaration(1, ","+dataset("db.b")), declaration(2, "")}, []string{"db.a > db.t"}},
	} {
		inManyOrders(t, name, c.events, func(t *testing.T, round int, events [][]byte) {
			for _, event := range events {
				if s.write(t, history.Options{}, event); round == 0 {
					s.collect(t)
				}
			}
			wantRows(t, "edges", s.rows(t, edgesSQL), c.want)
		})
	}
}

func TestWhatACollectedRunRetiredStaysRetired(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	s.write(t, history.Options{}, overwrite(1, "db.a", "db.t"), overwrite(2, "db.b", "db.t"))
	if _, err := s.store.Collect(t.Context(), pgstore.Retention{}, false); err != nil {
		t.Fatal(err)
	}
	s.write(t, history.Options{}, overwrite(3, "db.c", "db.t"))
	s.collect(t)
	wantRows(t, "stored", s.rows(t, `SELECT source FROM lineage.history`), []string{"db.b", "db.c"})
	s.write(t, history.Options{}, lateEvent(3, "FAIL", ""), copyEvent(0, "COMPLETE", "load", "db.late", "db.t"))
	wantRows(t, "edges", s.rows(t, edgesSQL), []string{"db.b > db.t"})
}
