package history

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

// A standIn takes the place of a record that Kafka will not hold.
type standIn struct {
	Bytes     int      `json:"headwater_refused_bytes"`
	Tenant    string   `json:"tenant,omitzero"`
	Namespace string   `json:"namespace,omitzero"`
	Named     []string `json:"named_tables,omitzero"`
}

// StandIn returns a small record to publish in place of one that is too large. It becomes
// a dead letter that concerns the same tables, so that the loss reaches the gates.
func StandIn(payload []byte, options Options) []byte {
	var outer struct {
		Tenant string `json:"tenant"`
	}
	if foreign.Unmarshal(payload, &outer) != nil || lineage.CheckName(outer.Tenant) != nil {
		outer.Tenant = ""
	}
	s := standIn{Bytes: len(payload), Tenant: outer.Tenant}
	s.Namespace, s.Named = Concerns(payload, options)
	record, _ := json.Marshal(&s) // its names have been checked
	return record
}

func readStandIn(payload []byte) (s standIn) {
	if foreign.Unmarshal(payload, &s) != nil {
		return standIn{}
	}
	return s
}

func (s standIn) rejection() error {
	return &lineage.RejectError{
		Class:  lineage.OverLimit,
		Reason: fmt.Sprintf("an event of %d bytes was posted, which is more than Kafka takes, and is lost", s.Bytes),
	}
}
