package controlflow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/routine"
)

// bodies is a Program in which every statement has been bound, but for those that say "unbound".
// A statement "CALL x" calls the routine x once, and "PERFORM x" any number of times.
type bodies map[string]*Code

func compileAll(t *testing.T, sources ...string) bodies {
	compiled := bodies{}
	for _, named := range sources {
		name, source, _ := strings.Cut(named, ": ")
		compiled[name] = Of(&routine.Definition{Language: routine.PLpgSQL, Source: "BEGIN " + source + " END"})
		if compiled[name] == Opaque {
			t.Fatalf("cannot read %s", named)
		}
	}
	return compiled
}

func (b bodies) Code(routine string) *Code { return b[routine] }
func (b bodies) step(p Place) *Step        { return b[p.Routine].At(p.Step) }

func (b bodies) Calls(p Place) ([]string, bool) {
	verb, name, _ := strings.Cut(b.step(p).Text, " ")
	if b[name] == nil {
		return nil, false
	}
	return []string{name}, verb == "CALL"
}

func (b bodies) Silent(p Place) bool { return b.step(p).Kind != Dynamic && b.step(p).Text != "unbound" }
func (b bodies) Matters(p Place) bool {
	return b.step(p).Kind == Statement && len(b.step(p).Text) == 1
}

// dynamic returns the stack of main's EXECUTE.
func (b bodies) dynamic() []Stack {
	step := slices.IndexFunc(b["main"].Steps, func(s Step) bool { return s.Kind == Dynamic })
	return []Stack{{{"main", step}}}
}

// spell writes a visit that is not sure with a question mark.
func (b bodies) spell(visits []Visit) string {
	var spelled []string
	for _, visit := range visits {
		name := b.step(visit.Stack[len(visit.Stack)-1]).Text
		if !visit.Sure {
			name += "?"
		}
		spelled = append(spelled, name)
	}
	return strings.Join(spelled, " ")
}

var entry, exit = []Stack{{{"main", Entry}}}, []Stack{{{"main", Exit}}}

func TestWaysThroughARoutine(t *testing.T) {
	for source, want := range map[string]string{
		"a; b;":                                                  "a b",
		"a; IF x THEN b; ELSE c; END IF; d;":                     "a b? c? d",
		"IF x THEN a; ELSE unbound; b; END IF;":                  "a",
		"IF x THEN RETURN; END IF; a;":                           "a?",
		"IF x THEN RAISE 'no'; END IF; a;":                       "a",
		"CASE x WHEN 1 THEN a; END CASE;":                        "a",
		"WHILE x LOOP a; END LOOP; b;":                           "a? b",
		"LOOP a; EXIT WHEN x; b; END LOOP; c;":                   "a b? c",
		"<<o>> LOOP LOOP a; EXIT o; END LOOP; b; END LOOP; c;":   "a c",
		"BEGIN a; EXCEPTION WHEN OTHERS THEN b; END; c;":         "a? b? c",
		"BEGIN a; EXCEPTION WHEN OTHERS THEN b; RAISE; END; c;":  "a c",
		"a; CALL sub; b; PERFORM sub;":                           "a s t b s? t?",
		"a; IF x THEN CALL main; END IF; b;":                     "a a? b? b",
		"BEGIN CALL fail; a; EXCEPTION WHEN OTHERS THEN b; END;": "f? b",
	} {
		b := compileAll(t, "main: "+source, "sub: s; t;", "fail: f; RAISE 'no';")
		got := strings.Fields(b.spell(Find(b, entry, exit).Visits))
		// Visits that are not sure may stand in any order among themselves.
		for i := 1; i < len(got); i++ {
			if strings.HasSuffix(got[i-1], "?") && strings.HasSuffix(got[i], "?") && got[i] < got[i-1] {
				got[i-1], got[i] = got[i], got[i-1]
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %q, not %q", source, got, want)
		}
	}
}

func TestFromOneRoundToTheNext(t *testing.T) {
	b := compileAll(t, "main: z; FOR i IN 1 .. 2 LOOP a; EXECUTE x; IF x THEN b; c; END IF; END LOOP; d;")
	round := Find(b, b.dynamic(), b.dynamic())
	if got := b.spell(round.Visits); got != "b? c? a" {
		t.Errorf("a round gave %q", got)
	}
	if got := b.spell(round.Visits[0].Followers()); got != "c a" {
		t.Errorf("b is followed by %q", got)
	}
	if got := b.spell(Find(b, b.dynamic(), exit).Visits); got != "b? c? d" {
		t.Errorf("the last round gave %q", got)
	}
}

func TestUndoes(t *testing.T) {
	const block = "BEGIN %s EXCEPTION WHEN OTHERS THEN NULL; END;"
	for source, want := range map[string]bool{
		fmt.Sprintf(block, "EXECUTE x; unbound;"):                              true,
		fmt.Sprintf(block, "EXECUTE x; a;"):                                    false,
		fmt.Sprintf(block, "EXECUTE x;") + fmt.Sprintf(block, "unbound;"):      false,
		"LOOP " + fmt.Sprintf(block, "EXECUTE x;") + " EXIT WHEN x; END LOOP;": false,
	} {
		b := compileAll(t, "main: "+source)
		if got := Undoes(b, b.dynamic()[0], b.dynamic(), exit); got != want {
			t.Errorf("%s gave %t", source, got)
		}
	}
}

func TestSearchIsBounded(t *testing.T) {
	sources := []string{"main: CALL r0;", "r40: a;"}
	for i := range 40 {
		sources = append(sources, fmt.Sprintf("r%d: CALL r%d; CALL r%[2]d;", i, i+1))
	}
	if route := Find(compileAll(t, sources...), entry, exit); !route.Cut {
		t.Error("a search of 2^40 calls was not cut")
	}
}
