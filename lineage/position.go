package lineage

// A Position says how far a partition has been stored.
type Position struct {
	Partition
	// TopicID is that of the topic to which Next applies.
	TopicID [16]byte
	// Next is the offset of the first record that is not yet stored.
	Next int64
	// Epoch is the leader epoch of the record before Next, or -1 if unknown.
	// With it the broker can tell that its log was cut and has grown again.
	Epoch int32
}

// Lost is the class of a dead letter that stands for records which Kafka
// deleted before they were read. It has no payload.
const Lost RejectClass = "lost"

// A Loss says that the records which came after a position can no longer be read,
// and that their number is unknown.
type Loss struct {
	After  Position
	Reason string
}
