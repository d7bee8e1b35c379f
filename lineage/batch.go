package lineage

import (
	"errors"
	"time"
)

// A Batch is stored whole or not at all: edges, dead letters and offsets
// commit together.
type Batch struct {
	// Spans say which offsets the batch covers, one for each partition.
	Spans []Span
	// Records are in offset order within each partition. One whose partition
	// has no span is stored without regard to offsets.
	Records []Record
	// Prepared is nil, or what the store's Prepare has made of Records. That can be done
	// while the batch before is written, and only saves time.
	Prepared any
	// Losses become blind spots. Storing one again changes nothing.
	Losses []Loss
	// AssembleRun turns all the pieces of a run that are known so far, oldest
	// first, into its statements: none while it is pending, or once it has
	// failed. The result replaces what the run gave before. It must be pure.
	AssembleRun func(pieces []RunPiece) []Statement
}

// A Partition is one partition of a Kafka topic.
type Partition struct {
	Topic  string
	Number int32
}

// A Span says that a batch holds all that a partition has in [From, Next).
type Span struct {
	Partition
	// TopicID tells a topic from an earlier one of the same name. It is zero
	// where the broker reports none.
	TopicID    [16]byte
	From, Next int64
	// Epoch is the leader epoch of the record before Next, or -1 if unknown.
	Epoch int32
}

// ErrPositionLost says that a span does not continue what the store holds: the
// stored offset is below From, as after a restore from backup, or the topic ID
// differs. Nothing was stored, and the consumer must look its offsets up again.
var ErrPositionLost = errors.New("the batch does not continue from the stored offset")

// ErrSchemaTooNew says that a later release has migrated the store. Nothing was
// stored, and no retry can succeed.
var ErrSchemaTooNew = errors.New("the lineage schema is newer than this program")

// A Record is what one Kafka record came to. It may be nothing at all.
type Record struct {
	Partition
	Offset     int64
	Statements []Statement
	RunPiece   *RunPiece
	Heartbeat  *Heartbeat
	DeadLetter *DeadLetter
}

// A DeadLetter keeps a record that can never be stored.
type DeadLetter struct {
	// Tenant may read the dead letter. If it is empty, only the schema's owner may.
	Tenant string
	Class  RejectClass
	Reason string
	// Namespace is empty unless all that the record concerns is known to be in one.
	Namespace string
	// Named are the tables that it concerns, as in Details. None means that they are unknown.
	Named []string
	// Payload is the whole record; the store keeps MaxDeadLetterBytes of it.
	Payload []byte
	// Settings are those under which the record was read, so that a retry reads
	// it alike. The store keeps them as they are.
	Settings []byte
}

// A RunPiece is one of several events that only together say what a run did.
type RunPiece struct {
	Tenant string
	RunID  string
	Time   time.Time
	// Payload is read only by Batch.AssembleRun. Pieces of one run with equal
	// payloads are stored once, with the latest of their times.
	Payload []byte
}
