package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/workload"
)

func withFields(event []byte, fields string) []byte {
	return fmt.Appendf(nil, "{%s,%s", fields, event[1:])
}

func TestDeadLettersAreListedRetriedAndDiscarded(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	consumer := s.StartConsumer("--tenant=acme", "--namespace=east")
	const garbage = "\x1b[2J"
	wantResult(t, s.Ingest("publish", "--wait", s.File(
		withFields(workload.Copy(1), `"tenant":"default"`),
		withFields(workload.Copy(2), `"tenant":"default","padding":"`+strings.Repeat("x", 2<<20)+`"`),
		[]byte(garbage))), 1, "3 dead-lettered")
	consumer.AwaitMetric("headwater_dead_letters_kept", 3)
	consumer.Stop()

	wantLines(t, s.Rows(`SELECT concat_ws(' ', class, namespace, named_tables) FROM lineage.dead_letters`),
		"malformed {}", "wrong_tenant east {s1,t1}", "wrong_tenant east {s2,t2}")
	wantResult(t, s.Ingest("dead-letters", "list"), 0, "wrong_tenant", `/tenant: is "default"`, "malformed", s.Topic+"/")
	wantResult(t, s.Ingest("dead-letters", "list", "--limit=2"), 0, "more than these 2")
	var letter struct {
		ID      int64
		Payload string
	}
	listed := s.MustIngest("dead-letters", "list", "--format=json", "--class=malformed").Stdout
	if err := json.Unmarshal([]byte(listed), &letter); err != nil || letter.Payload != garbage {
		t.Fatalf("listed %q: %v", listed, err)
	}

	// The consumer's pin still holds, until a flag replaces it.
	wantResult(t, s.Ingest("dead-letters", "retry"), 1, "0 stored, 3 still rejected")
	wantLines(t, s.Pairs())
	wantResult(t, s.Ingest("dead-letters", "retry", "--tenant=default", "--brokers="), 1, "1 stored, 2 still rejected", "give --brokers")
	wantResult(t, s.Ingest("dead-letters", "retry", "--tenant=default", "--class=wrong_tenant"), 0, "1 stored, 0 still rejected")
	wantLines(t, s.Rows(`SELECT source || ' in ' || source_namespace FROM lineage.edges`), "s1 in east", "s2 in east")

	s.MoreEnv = []string{"HEADWATER_ALL=true"} // as for 'query path'
	wantResult(t, s.Ingest("dead-letters", "discard"), 2, "IDs or --all")
	wantResult(t, s.Ingest("dead-letters", "discard", fmt.Sprint(letter.ID), "99"), 1, "no dead letter with ID 99")
	wantResult(t, s.Ingest("dead-letters", "discard", fmt.Sprint(letter.ID)), 0, "1 discarded")
	wantResult(t, s.Ingest("dead-letters", "list"), 0, "no dead letters")
}
