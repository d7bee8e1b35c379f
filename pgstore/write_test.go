package pgstore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"headwater/lineage"
)

const rowCountSQL = `SELECT (SELECT count(*) FROM lineage._object) + (SELECT count(*) FROM lineage._job) + (SELECT count(*) FROM lineage._edge)`

func TestRepeatsAddNoRows(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	job := new(story).tell("", "overwrite c#3(x#1,y#2) <- a#1(x#1) x>x x?JOIN <- b(y) y>y gap:x:opaque")[0]
	check(t, store.Write(t.Context(), batchOf(job)))
	before := mustRows(t, store, "", rowCountSQL)
	const repeats, batchSize = 100_000, 1000
	for first := 1; first <= repeats; first += batchSize {
		statements := make([]lineage.Statement, batchSize)
		for i := range statements {
			s := job
			s.QueryID, s.QueryText, s.Time = fmt.Sprint("repeat ", first+i), fmt.Sprint("day = ", first+i), job.Time.Add(time.Duration(first+i)*time.Second)
			if i%10 == 0 {
				s.Lineage = new(*job.Lineage) // equal, but not known to be
			}
			statements[i] = s
		}
		check(t, store.Write(t.Context(), batchOf(statements...)))
	}
	expectRows(t, store, "", rowCountSQL, before...)
	expectRows(t, store, "", `SELECT DISTINCT process ->> 'query_text', first_seen AT TIME ZONE 'UTC' FROM lineage.edges`, "day = 100000 2020-01-01 00:00:01")
}

func TestLongestNamesAreStoredAndFound(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	long := func() (name string) { // random, so that it does not compress
		for len(name) < lineage.MaxNameBytes {
			name += rand.Text() + `."'\{,é`
		}
		return strings.ToValidUTF8(name[:lineage.MaxNameBytes], "")
	}
	relation := func() lineage.Relation {
		return lineage.Relation{Namespace: long(), Catalog: long(), Database: long(), Name: long(), ID: lineage.ID(long()),
			Columns: []lineage.Column{{Name: long(), ID: lineage.ID(long())}}}
	}
	source, target := relation(), relation()
	s := lineage.Statement{Tenant: long(), Order: lineage.Order{Time: storyStart, QueryID: long()},
		Lineage: &lineage.QueryLineage{Kind: lineage.DML, Targets: []lineage.Target{{Relation: target, Sources: []lineage.Source{{
			Relation: source,
			Columns:  []lineage.ColumnEdge{{Source: source.Columns[0].Name, Target: target.Columns[0].Name, Flow: lineage.Identity}},
		}}}}}}
	check(t, store.Write(t.Context(), batchOf(s)))
	got := mustRows(t, store, s.Tenant, `SELECT source, source_column FROM lineage.trace($1, 'COLUMN', 'UPSTREAM')`,
		target.QualifiedName()+"."+lineage.QuoteName(target.Columns[0].Name))
	if want := source.QualifiedName() + " " + source.Columns[0].Name; len(got) != 1 || got[0] != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatPostgresRefusesIsRejectedWhole(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	statements := new(story).tell("", "ctas b#2(x#1) <- a#1(x#1) x>x\nctas c#3(x#1) <- a#1(x#1) x>x")
	statements[1].User = "nul\x00"
	err := store.Write(t.Context(), batchOf(statements...))
	if rejected, ok := errors.AsType[*lineage.RejectError](err); !ok || rejected.Class != lineage.Refused {
		t.Errorf("got %v, want a refusal", err)
	}
	expectRows(t, store, "", rowCountSQL, "0")
}

func TestDamagedStateIsAnError(t *testing.T) {
	t.Parallel()
	o := &object{id: "1", name: objectName{name: "t"}}
	o.mention([]lineage.Column{{Name: "x"}, {Name: "y", ID: "2"}}, "stamp")
	state := o.encodeState(key{1})
	if shown, err := new(object).decodeState(state); err != nil || shown != (key{1}) {
		t.Fatalf("the whole state gave %v, %v", shown, err)
	}
	for size := range state {
		if _, err := new(object).decodeState(state[:size]); !errors.Is(err, errBadState) {
			t.Errorf("its first %d bytes gave %v", size, err)
		}
	}
}
