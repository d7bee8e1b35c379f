package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/testing/workload"
	"headwater/lineage"
)

func TestPanicInExtractionIsADeadLetter(t *testing.T) {
	p := newProcessor(history.Options{}, func(*plan.Plan) (*lineage.QueryLineage, error) { panic("a bug") }, 0)
	e := &entry{payload: workload.Copy(1)}
	p.process(e)
	if letter := e.record.DeadLetter; letter == nil || letter.Class != lineage.Panicked || !strings.Contains(letter.Reason, "a bug") {
		t.Errorf("got %+v, want a dead letter that names the panic", letter)
	}
}

func TestOnlyItsOwnTenantMayReadADeadLetter(t *testing.T) {
	bad := func(fields string) string { return fmt.Sprintf(`{"version":2,"query_id":"q"%s}`, fields) }
	const ownerOnly = ""
	for _, c := range []struct{ pin, payload, want string }{
		{"", bad(""), lineage.Default},
		{"", bad(`,"tenant":"acme"`), "acme"},
		{"", bad(`,"tenant":"acme","tenant":"rival"`), ownerOnly},
		{"", bad(`,"tenant":7`), ownerOnly},
		{"", `{"tenant":"acme","query_id":`, ownerOnly},
		{"", `{"eventTime":"noon"}`, lineage.Default},
		{"acme", "not JSON", "acme"},
		{"acme", bad(""), "acme"},
		{"acme", bad(`,"tenant":"rival"`), ownerOnly},
	} {
		e := &entry{payload: []byte(c.payload)}
		newProcessor(history.Options{Tenant: c.pin}, extractor.Extract, 0).process(e)
		if letter := e.record.DeadLetter; letter == nil || letter.Tenant != c.want {
			t.Errorf("%s, pinned to %q: got %+v, want tenant %q", c.payload, c.pin, letter, c.want)
		}
	}
}
