// Package intake takes events over HTTP and hands them to Kafka.
package intake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"headwater/history"
	"headwater/internal/platform/httpguard"
	"headwater/lineage"
	"headwater/pipeline"
)

// Options configure the routes.
type Options struct {
	Guard httpguard.Options
	// Decode should be the consumer's, so that both judge a record alike.
	Decode history.Options
	// Timeout bounds one request, from waiting its turn to Kafka's answer. The
	// default is 30 seconds.
	Timeout time.Duration
}

// A route says how its body is cut into records, and how it answers.
type route struct {
	path  string
	split func(body []byte) ([][]byte, *refusal)
	reply func(http.ResponseWriter, *summary)
}

var routes = []route{
	{"/api/v1/lineage", splitOne, replyStrictly},
	{"/api/v1/lineage/batch", splitArray, replyToBatch},
	{"/api/v1/events", splitStream, replyStrictly},
}

// Register adds the three POST routes to mux, behind the guard.
func Register(mux *http.ServeMux, producer *pipeline.Producer, options Options) {
	if options.Timeout == 0 {
		options.Timeout = 30 * time.Second
	}
	in := &intake{producer, options, newMemory()}
	for _, route := range routes {
		serve := func(w http.ResponseWriter, r *http.Request) { in.serve(w, r, route) }
		mux.Handle("POST "+route.path, httpguard.Protect(http.HandlerFunc(serve), options.Guard))
	}
}

// Handler serves the routes of Register and nothing else.
func Handler(producer *pipeline.Producer, options Options) http.Handler {
	mux := http.NewServeMux()
	Register(mux, producer, options)
	return mux
}

type intake struct {
	producer *pipeline.Producer
	options  Options
	memory   memory
}

// A refusal turns a whole request away.
type refusal struct {
	status int
	reason string
}

func refusef(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func (in *intake) serve(w http.ResponseWriter, r *http.Request, route route) {
	ctx, cancel := context.WithTimeout(r.Context(), in.options.Timeout)
	defer cancel()
	var outcome *summary
	refused := in.withBody(ctx, w, r, func(body []byte) *refusal {
		records, refused := route.split(body)
		if refused == nil {
			outcome, refused = in.publish(ctx, records)
		}
		return refused
	})
	if refused == nil {
		route.reply(w, outcome)
		return
	}
	slog.Warn("refused a request", "path", route.path, "status", refused.status, "reason", refused.reason)
	if refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	httpguard.Refuse(w, refused.status, refused.reason)
}

// publish returns once Kafka holds the records. An invalid one is sent too, to
// become a dead letter: most producers only log an error and go on, and the
// operator would never learn that lineage is missing.
func (in *intake) publish(ctx context.Context, records [][]byte) (*summary, *refusal) {
	failures, messages := make([]*refusal, len(records)), make([]pipeline.Message, len(records))
	for i, payload := range records {
		if len(payload) > lineage.MaxRecordBytes {
			failures[i] = refusef(http.StatusRequestEntityTooLarge,
				"the event has %d bytes, and the limit is %d", len(payload), lineage.MaxRecordBytes)
			messages[i].Value = history.StandIn(payload, in.options.Decode)
			continue
		}
		messages[i].Value = payload
		record, err := history.Decode(payload, in.options.Decode)
		if reject, ok := errors.AsType[*lineage.RejectError](err); ok {
			failures[i] = refusef(http.StatusBadRequest, "%v (kept as a dead letter)", reject)
		} else if record.RunPiece != nil {
			messages[i].Key = []byte(record.RunPiece.RunID) // so that one consumer assembles the run
		}
	}
	tooLarge, err := in.producer.Publish(ctx, messages)
	var standIns []pipeline.Message
	for _, i := range tooLarge {
		failures[i] = refusef(http.StatusRequestEntityTooLarge,
			"Kafka refused an event of %d bytes: raise the topic's max.message.bytes", len(records[i]))
		standIns = append(standIns, pipeline.Message{Value: history.StandIn(records[i], in.options.Decode)})
	}
	if err == nil {
		_, err = in.producer.Publish(ctx, standIns)
	}
	if err != nil {
		slog.Error("cannot publish posted events", "error", err)
		return nil, refusef(http.StatusServiceUnavailable, "Kafka did not confirm the events; it is safe to send them again")
	}
	return summarize(failures), nil
}

// A summary is the answer that OpenLineage specifies for a batch.
type summary struct {
	// Error is the first failure, in the field where every other refusal has it.
	Error  string `json:"error,omitempty"`
	Status string `json:"status"`
	Counts struct {
		Received   int `json:"received"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"summary"`
	Failed []failedEvent `json:"failed_events,omitempty"`
	// code is the HTTP status of the first failure.
	code int
}

type failedEvent struct {
	Index     int    `json:"index"`
	Reason    string `json:"reason"`
	Retriable bool   `json:"retriable"`
}

func summarize(failures []*refusal) *summary {
	s := &summary{Status: "success", code: http.StatusOK}
	for i, failure := range failures {
		if failure == nil {
			continue
		}
		if len(s.Failed) == 0 {
			s.Status, s.Error, s.code = "partial_success", failure.reason, failure.status
			slog.Warn("rejected a posted event", "reason", failure.reason)
		}
		s.Failed = append(s.Failed, failedEvent{Index: i, Reason: failure.reason})
	}
	s.Counts.Received, s.Counts.Successful, s.Counts.Failed = len(failures), len(failures)-len(s.Failed), len(s.Failed)
	return s
}

// replyStrictly fails the request if any of its events failed.
func replyStrictly(w http.ResponseWriter, s *summary) { s.write(w, s.code) }

func replyToBatch(w http.ResponseWriter, s *summary) {
	if len(s.Failed) == 0 {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.write(w, http.StatusOK)
}

func (s *summary) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(s) // fails only if the caller has gone
}
