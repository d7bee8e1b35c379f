package serverlog

import (
	"strconv"
	"strings"
)

// A Kind says what a record tells capture.
type Kind int

// The kinds of record.
const (
	Other Kind = iota
	// Tree has a bound parse tree as its Detail.
	Tree
	// Planned follows a run of the executor: see WrittenRows.
	Planned
	// Parsed, Bound and Executed end the steps of the extended protocol.
	Parsed
	Bound
	Executed
	// Finished ends a simple query, and all the statements in it.
	Finished
	// Failed is an error that no handler caught.
	Failed
	// Disconnected ends a session, where log_disconnections is on.
	Disconnected
	// Note comes from one of capture's own functions, with JSON as its Detail.
	Note
	// Startup says that the server started, so that all earlier sessions are over.
	Startup
)

const noteFrame = "PL/pgSQL function headwater_capture."

// Kind classifies the record.
func (r *Record) Kind() Kind {
	switch {
	case r.Backend == "startup":
		return Startup
	case r.Severity == "ERROR" || r.Severity == "FATAL" || r.Severity == "PANIC":
		return Failed
	case r.Message == "headwater" && strings.HasPrefix(r.Context, noteFrame):
		return Note
	case r.Origin == "elog_node_display" && r.Message == "parse tree:":
		return Tree
	case r.Origin == "log_disconnections":
		return Disconnected
	case !strings.HasPrefix(r.Message, "duration: "):
		return Other
	}
	switch r.Origin {
	case "explain_ExecutorEnd":
		return Planned
	case "exec_parse_message":
		return Parsed
	case "exec_bind_message":
		return Bound
	case "exec_execute_message":
		return Executed
	case "exec_simple_query":
		return Finished
	}
	return Other
}

// Step returns the prepared statement's name and text in a Parsed, Bound or
// Executed record.
func (r *Record) Step() (name, text string, ok bool) {
	_, step, ok := strings.Cut(r.Message, " ms  ")
	if !ok {
		return "", "", false
	}
	verb, step, _ := strings.Cut(step, " ")
	name, text, ok = strings.Cut(step, ": ")
	if verb != "parse" {
		name, _, _ = strings.Cut(name, "/") // the portal follows
	}
	return name, text, ok
}

// Query returns all that the client sent, in a Finished record.
func (r *Record) Query() string {
	_, query, _ := strings.Cut(r.Message, " ms  statement: ")
	return query
}

// DurationMS returns the time in a record that starts with one.
func (r *Record) DurationMS() float64 {
	number, _, _ := strings.Cut(strings.TrimPrefix(r.Message, "duration: "), " ")
	duration, _ := strconv.ParseFloat(number, 64)
	return duration
}

// Caller returns the call stack of the statement that caused a Note.
func (r *Record) Caller() string {
	_, caller, _ := strings.Cut(r.Context, "\n")
	return caller
}

const cleanStart = "database system was shut down at"

// CleanStart reports whether a Startup record rules out a crash.
func (r *Record) CleanStart() bool {
	return strings.HasPrefix(r.Message, cleanStart)
}
