// Package foreigntest helps to test the decoders of other systems' formats.
package foreigntest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"headwater/lineage"
)

// Facts writes what statements say, one fact a line, sorted.
func Facts(statements []lineage.Statement) []string {
	var facts []string
	add := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	for _, statement := range statements {
		for _, change := range statement.Catalog {
			add("%s %s%s", change.Op, name(change.Relation), columns(change.Relation))
		}
		for _, target := range cmp.Or(statement.Lineage, &lineage.QueryLineage{}).Targets {
			to := name(target.Relation)
			if target.Retires {
				add("retire %s", to)
			}
			for _, gap := range target.Gaps {
				add("gap %s: %s", strings.TrimSuffix(to+"."+gap.Column, "."), gap.Reason)
			}
			for _, source := range target.Sources {
				from := name(source.Relation)
				if source.ObjectEdge {
					add("%s -> %s", from, to)
				}
				for _, pair := range source.Columns {
					add("%s.%s -> %s.%s %s", from, column(source.Relation, pair.Source), to, column(target.Relation, pair.Target), pair.Flow)
				}
				for _, edge := range source.Indirect {
					add("%s.%s ~> %s %s", from, column(source.Relation, edge.Source), to, edge.Flow)
				}
			}
		}
	}
	slices.Sort(facts)
	return facts
}

func name(r lineage.Relation) string { return withID(r.QualifiedName(), r.ID) }

func withID(name string, id lineage.ID) string {
	if id == "" {
		return name
	}
	return name + "#" + string(id)
}

func columns(r lineage.Relation) (list string) {
	for _, c := range r.Columns {
		list += " " + c.Name
	}
	return list
}

// column marks one that its relation does not list, since the store could not place it.
func column(r lineage.Relation, name string) string {
	for _, c := range r.Columns {
		if c.Name == name {
			return withID(name, c.ID)
		}
	}
	if name == "" {
		return "*"
	}
	return name + "(unlisted)"
}

// WantFacts fails unless statements say just what want does, in any order.
func WantFacts(t testing.TB, statements []lineage.Statement, want ...string) {
	t.Helper()
	got, want := Facts(statements), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// WantRejection fails unless err rejects a record for the given field.
func WantRejection(t testing.TB, err error, class lineage.RejectClass, field string) {
	t.Helper()
	if reject, ok := errors.AsType[*lineage.RejectError](err); !ok || reject.Class != class || reject.Field != field {
		t.Errorf("got %#v, want a rejection of class %s at %q", err, class, field)
	}
}

// Edit replaces the first from in record, which must hold it.
func Edit(t testing.TB, record, from, to string) string {
	t.Helper()
	if !strings.Contains(record, from) {
		t.Fatalf("the record lacks %s", from)
	}
	return strings.Replace(record, from, to, 1)
}

// Seed gives a fuzzer every line of a file.
func Seed(f *testing.F, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		f.Add(line)
	}
}

// WantStorable fails unless err is a rejection, or the store could take statements.
func WantStorable(t testing.TB, statements []lineage.Statement, err error) {
	t.Helper()
	if _, rejected := errors.AsType[*lineage.RejectError](err); err != nil && !rejected {
		t.Fatalf("%v is no rejection", err)
	}
	for _, statement := range statements {
		for _, target := range cmp.Or(statement.Lineage, &lineage.QueryLineage{}).Targets {
			relations := []lineage.Relation{target.Relation}
			for _, source := range target.Sources {
				relations = append(relations, source.Relation)
			}
			for _, relation := range relations {
				if reject := relation.Check(); reject != nil {
					t.Fatalf("%+v: %v", relation, reject)
				}
			}
		}
	}
}
