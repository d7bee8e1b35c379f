package pipeline_test

import (
	"errors"
	"testing"

	"headwater/lineage"
)

// A consumer that was frozen wakes up with a batch from before.
func TestStaleWritersChangeNothing(t *testing.T) {
	r := newRig(t, 1)
	partition := lineage.Partition{Topic: r.topic}
	at := func(topicID byte, next int64, epoch int32) lineage.Position {
		return lineage.Position{Partition: partition, TopicID: [16]byte{topicID}, Next: next, Epoch: epoch}
	}
	write := func(from int64, to lineage.Position, text string) error {
		batch := lineage.Batch{Spans: []lineage.Span{{Partition: partition, TopicID: to.TopicID, From: from, Next: to.Next, Epoch: to.Epoch}}}
		for offset := from; offset < to.Next; offset++ {
			letter := &lineage.DeadLetter{Class: lineage.Malformed, Reason: text, Payload: []byte(text)}
			batch.Records = append(batch.Records, lineage.Record{Partition: partition, Offset: offset, DeadLetter: letter})
		}
		return r.store.Write(t.Context(), batch)
	}
	wantLost := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, lineage.ErrPositionLost) {
			t.Errorf("%s: got %v, want ErrPositionLost", what, err)
		}
	}

	wantLost("a batch with nothing stored before it", write(2, at(1, 3, 0), "stale"))
	r.must(r.store.Seek(t.Context(), nil, at(1, 2, -1)))
	wantLost("a second first position", r.store.Seek(t.Context(), nil, at(1, 0, -1)))
	r.must(write(2, at(1, 4, 0), "first"))
	r.must(write(3, at(1, 5, 0), "overlap"))
	wantLost("a batch past a hole", write(6, at(1, 7, 0), "stale"))
	wantLost("a batch of an earlier topic", write(5, at(2, 6, 0), "stale"))
	wantLost("an overlap from another leader", write(4, at(1, 7, 1), "stale"))
	wantLost("a seek from an old position", r.store.Seek(t.Context(), new(at(1, 4, 0)), at(1, 0, -1)))
	r.wantDeadLetters("2: first", "3: first", "4: overlap")

	r.must(r.store.Seek(t.Context(), new(at(1, 5, 0)), at(1, 3, -1)))
	r.must(write(3, at(1, 5, 1), "first"))
	r.wantDeadLetters("2: first", "3: first", "4: first", "4: overlap")
}
