package capture_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

const (
	routineCount  = 3
	sourceColumns = 4
)

// randomBlock returns PL/pgSQL that truncates and fills $T, and calls only the routines before the given one.
func randomBlock(random *rand.Rand, routine, depth int) string {
	var block strings.Builder
	for range 1 + random.IntN(3) {
		switch choice := random.IntN(10); {
		case choice < 2:
			block.WriteString([]string{"TRUNCATE $T;", "TRUNCATE $T;", "DELETE FROM $T;"}[random.IntN(3)])
		case choice < 3:
			fmt.Fprintf(&block, "EXECUTE format('INSERT INTO $T SELECT c%%s FROM s', nextval('turns') %% %d);", sourceColumns)
		case choice < 4 && depth > 0:
			fmt.Fprintf(&block, "FOR i IN 1 .. 2 LOOP\n%sEND LOOP;", randomBlock(random, routine, depth-1))
		case choice < 5 && depth > 0:
			fmt.Fprintf(&block, "IF nextval('turns') %% 2 = 0 THEN\n%sELSE\n%sEND IF;",
				randomBlock(random, routine, depth-1), randomBlock(random, routine, depth-1))
		case choice < 6 && depth > 0 && random.IntN(2) == 0:
			fmt.Fprintf(&block, "BEGIN\n%sn := 1 / (nextval('turns') %% 2);\n%sEXCEPTION WHEN OTHERS THEN\n%sEND;",
				randomBlock(random, routine, 0), randomBlock(random, routine, 0), randomBlock(random, routine, 0))
		case choice < 8 && routine > 0:
			calls := []string{"PERFORM $T_%d();", "n := $T_%d();", "PERFORM $T_%d() FROM generate_series(1, 2);"}
			fmt.Fprintf(&block, calls[random.IntN(len(calls))], random.IntN(routine))
		default:
			fmt.Fprintf(&block, "INSERT INTO $T SELECT c%d FROM s;", random.IntN(sourceColumns))
		}
		block.WriteByte("\n\n\n "[random.IntN(4)])
	}
	return block.String()
}

func randomRoutineSession(random *rand.Rand) (messages []message) {
	say := func(format string, args ...any) {
		messages = append(messages, message{statements: []string{fmt.Sprintf(format, args...)}, extended: random.IntN(2) == 0})
	}
	say("CREATE TABLE $T (v int)")
	for i := range routineCount {
		say("CREATE FUNCTION $T_%d() RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN\n%sRETURN 0; END $$", i, randomBlock(random, i, 2))
	}
	for range 1 + random.IntN(4) {
		switch random.IntN(4) {
		case 0:
			say("DO $$ DECLARE n int; BEGIN\n%sEND $$", randomBlock(random, routineCount, 1))
		case 1:
			say("INSERT INTO $T SELECT c%d FROM s", random.IntN(sourceColumns))
		default:
			say("SELECT $T_%d()", random.IntN(routineCount))
		}
	}
	// A TRUNCATE retires nothing until a write follows.
	say("INSERT INTO $T SELECT c0 FROM s")
	return messages
}

// The rows that are left say which edges are true. None may be missing, and any
// other must be unverified, or stand beside a gap.
func randomRoutines(t *testing.T, w world) {
	for _, nested := range []bool{false, true} {
		source := w.bare(t)
		source.Install(capture.InstallOptions{Nested: nested})
		writer := capturetest.Connect(t, source.WriterURL())
		writer.Run("CREATE TABLE s AS SELECT 0 AS c0, 1 AS c1, 2 AS c2, 3 AS c3; CREATE SEQUENCE turns")
		sessions := make([][]message, *randomRuns*2)
		if nested {
			sessions = sessions[:*randomRuns/2]
		}
		for seed := range sessions {
			sessions[seed] = randomRoutineSession(rand.New(rand.NewPCG(uint64(seed), 1)))
			send(t, source.WriterURL(), sessions[seed], strings.NewReplacer("$T", fmt.Sprint("t", seed)))
		}
		source.Capture()
		source.ExpectBlindSpots()
		facts, exact := source.Facts(), 0
		for seed, session := range sessions {
			table := fmt.Sprint("t", seed)
			want := writer.Strings(fmt.Sprintf("SELECT DISTINCT format('s.c%%s -> %s.v', v) FROM %[1]s", table))
			got := slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return !strings.Contains(fact, " "+table+".v") })
			hasGap := slices.Contains(facts, "gap "+table)
			isMissing := func(fact string) bool {
				return !slices.Contains(got, fact) && !slices.Contains(got, fact+" UNVERIFIED")
			}
			isWrong := func(fact string) bool { return !slices.Contains(want, fact) && !strings.HasSuffix(fact, "UNVERIFIED") }
			if slices.ContainsFunc(want, isMissing) || !hasGap && slices.ContainsFunc(got, isWrong) {
				t.Errorf("nested %t: got %q with gap %t, and the rows say %q, after\n%v", nested, got, hasGap, want, session)
			}
			if !hasGap && len(got) == len(want) {
				exact++
			}
		}
		if t.Logf("%d of %d sessions are exact", exact, len(sessions)); exact < len(sessions)/2 {
			t.Error("doubt must not stand in for most answers")
		}
	}
}
