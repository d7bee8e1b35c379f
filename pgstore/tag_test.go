package pgstore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headwater/lineage"
)

const taggedSQL = `SELECT object, column_name, inherited_from, flow FROM lineage.tags WHERE tag = 'pii' ORDER BY 1, 2, 3`

// A teller writes one tenant's story, a few lines at a time.
type teller struct {
	*testing.T
	store  *Store
	tenant string
	story  story
}

func newTeller(t *testing.T, store *Store) *teller {
	return &teller{T: t, store: store, tenant: t.Name()}
}

func (t *teller) tell(lines string) []lineage.Statement {
	t.Helper()
	statements := t.story.tell(t.tenant, lines)
	check(t, t.store.Write(t.Context(), batchOf(statements...)))
	return statements
}

func (t *teller) tag(name string, action TagAction) {
	t.Helper()
	_, err := t.store.Tag(t.Context(), Tagging{Tenant: t.tenant, Name: name, Tags: []string{"pii"}, Action: action})
	check(t, err)
}

func (t *teller) expect(sql string, want ...string) {
	t.Helper()
	expectRows(t, t.store, t.tenant, sql, want...)
}

func TestATagSpreadsAlongDirectPairs(test *testing.T) {
	test.Parallel()
	t := newTeller(test, migratedStore(test))
	t.tell(`insert b(mail) <- a(email,id) email>mail id?JOIN
		insert c(hash) <- b(mail) mail>hash:TRANSFORMATION
		insert d(hash) <- c(hash) hash>hash
		insert e(n) <- a(email,id) id>n email?FILTER
		insert a(email) <- b(mail) mail>email`)
	t.tag("a.email", GiveTag)
	whole := []string{"a email - -", "b mail a.email IDENTITY", "c hash a.email TRANSFORMATION", "d hash a.email TRANSFORMATION"}
	t.expect(taggedSQL, whole...)

	t.tag("c.hash", StopTag)
	t.expect(taggedSQL, whole[:2]...)
	t.tag("c.hash", GiveTag)
	t.expect(taggedSQL, whole[0], whole[1], "c hash - -", "d hash c.hash IDENTITY")
	t.tag("c.hash", RemoveTag)
	t.expect(taggedSQL, whole...)

	t.tell(`overwrite c(hash) <- e(n) n>hash`)
	t.expect(taggedSQL, whole[:2]...)
	t.tag("a.email", RemoveTag)
	t.tag("e", GiveTag)
	t.expect(taggedSQL, "c hash e.n IDENTITY", "d hash e.n IDENTITY", "e - - -")
	expectRows(t, t.store, "another", taggedSQL)
}

func TestTaggingNamesWhatIsWrong(test *testing.T) {
	test.Parallel()
	t := newTeller(test, migratedStore(test))
	t.tell("put t#1(email#1) ; put old#2(email#1)\ndrop old#2")
	for want, tagging := range map[string]Tagging{
		"Did you mean t.email":   {Name: "t.emial", Tags: []string{"pii"}},
		"old has been dropped":   {Name: "old", Tags: []string{"pii"}},
		"is blank":               {Name: "t.email", Tags: []string{"pii", " "}},
		"NUL":                    {Name: "t.email", Tags: []string{"p\x00"}},
		`not tagged "pii" by ha`: {Name: "t.email", Tags: []string{"pii"}, Action: RemoveTag},
	} {
		tagging.Tenant = t.tenant
		if _, err := t.store.Tag(t.Context(), tagging); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	t.expect(taggedSQL)
}

func TestAHandTagOutlivesRenamesRebuildsAndCollection(test *testing.T) {
	test.Parallel()
	store := migratedStore(test)
	for name, c := range map[string]struct{ then, want string }{
		"renames":         {"put u#1(mail#1,b#2)", "u mail"},
		"swapped columns": {"put t#1(b#1,email#2)", "t b"},
		"a new namesake":  {"put t#1(old#1,b#2,email#3)", "t old"},
		"a widened copy":  {"put t#1(email#1,b#2,wide#3)\nput t#1(b#2,wide#3)\nput t#1(b#2,email#3)\nput t#1(b#2,mail#3)", "t mail"},
		"a rebuild":       {"drop t#1\nput t#2(b#1,email#2)", "t email"},
		"all in turn": {`put u#1(mail#1)
			put tmp#2(b#1,mail#2)
			put backup#1(mail#1) ; put u#2(b#1,mail#2)
			drop backup#1
			put v#2(b#1,address#2)
			drop v#2
			put v#3(address#1)
			put tmp#4(mail#1,email#2,address#3)`, "v address"},
	} {
		for _, atOnce := range []bool{true, false} {
			test.Run(fmt.Sprint(name, atOnce), func(test *testing.T) {
				t := newTeller(test, store)
				told := t.tell("put t#9(email#1)\nput archive#9(email#1)\nput t#1(email#1,b#2)")
				t.tag("t.email", GiveTag)
				parts := []string{c.then}
				if !atOnce {
					parts = strings.Split(c.then, "\n")
				}
				for _, part := range parts {
					told = append(told, t.tell(part)...)
					_, err := store.Collect(t.Context(), Retention{Tombstone: oneDay}, false)
					check(t, err)
				}
				t.expect(taggedSQL, c.want+" - -")
				check(t, store.Write(t.Context(), batchOf(told...)))
				t.expect(taggedSQL, c.want+" - -")
			})
		}
	}
}

func annotating(tenant string, second int, origin lineage.Origin, relation, word string) lineage.Statement {
	annotation := lineage.Annotation{Relation: parseRelation(relation), Description: word, Owner: word}
	for _, column := range annotation.Relation.Columns {
		said := lineage.ColumnAnnotation{Column: column.Name, DataType: word, Description: word}
		if word != "" {
			said.Tags = []string{word}
		}
		annotation.Columns = append(annotation.Columns, said)
	}
	s := lineage.Statement{Tenant: tenant, Annotations: []lineage.Annotation{annotation}}
	s.Time, s.QueryID, s.Origin = storyStart.Add(time.Duration(second)*time.Second), "a", origin
	return s
}

const annotatedSQL = `
	SELECT object, o.description, o.owner, column_name, c.data_type, c.description,
	       ARRAY(SELECT tag FROM lineage.tags t WHERE (t.object, t.column_name) = (c.object, c.column_name) ORDER BY 1)
	FROM lineage.columns c JOIN lineage.objects o USING (object) WHERE o.status = 'ACTIVE' ORDER BY 1, 4`

func TestTheBestPlacedOriginDescribes(test *testing.T) {
	test.Parallel()
	t := newTeller(test, migratedStore(test))
	say := func(second int, origin lineage.Origin, relation, word string) {
		check(t, t.store.Write(t.Context(), batchOf(annotating(t.tenant, second, origin, relation, word))))
	}
	say(9, lineage.FromOpenLineage, "t(a,unknown)", "ol")
	t.tell("put t#1(a#1,b#2)")
	t.expect(annotatedSQL, "t ol ol a ol ol {ol}", "t ol ol b - - {}")
	say(2, lineage.FromScan, "t#1(a#1,b#2)", "pg")
	say(1, lineage.FromDBT, "t(b)", "dbt")
	t.expect(annotatedSQL, "t dbt dbt a pg pg {ol,pg}", "t dbt dbt b pg dbt {dbt,pg}")
	say(3, lineage.FromDBT, "t#1(b#2)", "")
	t.tell("put u#1(x#1,b#2)")
	t.expect(annotatedSQL, "u pg pg b pg pg {pg}", "u pg pg x pg pg {pg}")
	say(4, lineage.FromCapture, "u#1(x#1)", "")
	t.expect(annotatedSQL, "u - - b - - {}", "u - - x - - {}")
}

func TestAnnotationsConvergeAndSurviveCollection(test *testing.T) {
	test.Parallel()
	store, round := migratedStore(test), 0
	relations := rapid.SampledFrom([]string{"t#1(a#1,b#2)", "t#2(b#1,a#2)", "u#1(b#1,c#2)", "t(a)", "u(c)"})
	origins := rapid.SampledFrom([]lineage.Origin{lineage.FromScan, lineage.FromDBT, lineage.FromOpenLineage})
	rapid.Check(test, func(t *rapid.T) {
		told := new(story).tell("", "put t#1(a#1,b#2)\nput t#2(b#1,a#2) ; put u#1(b#1,c#2)\n"+
			rapid.SampledFrom([]string{"put v#3(a#1)", "drop t#2 ; put t#3(a#1)"}).Draw(t, "end"))
		for range rapid.IntRange(1, 5).Draw(t, "annotations") {
			word := rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "word")
			told = append(told,
				annotating("", rapid.IntRange(1, 3).Draw(t, "second"), origins.Draw(t, "origin"), relations.Draw(t, "relation"), word))
		}
		round++
		inOrder, shuffled := fmt.Sprint("in order ", round), fmt.Sprint("shuffled ", round)
		for i := range told {
			told[i].Tenant = inOrder
		}
		check(t, store.Write(test.Context(), batchOf(told...)))
		for _, s := range rapid.Permutation(told).Draw(t, "order") {
			s.Tenant = shuffled
			check(t, store.Write(test.Context(), batchOf(s)))
		}
		want := mustRows(t, store, inOrder, annotatedSQL)
		if rapid.IntRange(0, 7).Draw(t, "collection") == 7 {
			_, err := store.Collect(test.Context(), DefaultRetention(), false)
			check(t, err)
		}
		expectRows(t, store, shuffled, annotatedSQL, want...)
	})
}
