package lineage

// Limits on one record. A record past one of them is a dead letter, except
// that query text is cut.
const (
	MaxRecordBytes    = 16 << 20
	MaxPlanDepth      = 2000
	MaxColumnPairs    = 1_000_000
	MaxNameBytes      = 1024
	MaxQueryTextBytes = 16 << 10
	// A longer expression or description is cut too.
	MaxExpressionBytes  = 2 << 10
	MaxDescriptionBytes = 16 << 10
	// MaxDeadLetterBytes is how much of a rejected payload is kept.
	MaxDeadLetterBytes = 1 << 20
)

// A RejectError marks a record that can never succeed. It becomes a dead
// letter, because retrying it would stall its partition.
type RejectError struct {
	// Class is one of a few fixed words, fit for a metric's label.
	Class RejectClass
	// Field is a JSON pointer into the record, or empty for the whole of it.
	Field string
	// Reason says what was found and what was expected.
	Reason string
}

func (e *RejectError) Error() string {
	if e.Field == "" {
		return e.Reason
	}
	return e.Field + ": " + e.Reason
}

// A RejectClass groups the reasons for which records are rejected.
type RejectClass string

// The classes of rejection.
const (
	Malformed   RejectClass = "malformed"    // not JSON, or of no known format
	Invalid     RejectClass = "invalid"      // a field is missing or wrong
	OverLimit   RejectClass = "over_limit"   // past one of the limits
	WrongTenant RejectClass = "wrong_tenant" // names a tenant other than its topic's
	Panicked    RejectClass = "panic"        // a fault in Headwater itself
	Refused     RejectClass = "refused"      // PostgreSQL would not store it
)
