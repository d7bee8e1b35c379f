package lineage

import "time"

// A Heartbeat says that a producer is alive, though it may have nothing to report.
// It also says how much the producer has seen, which decides whether an empty
// answer can be trusted.
type Heartbeat struct {
	// Tenant, Namespace, Origin and Time are those of its event.
	Tenant    string
	Namespace string
	Origin    Origin
	Time      time.Time
	// Source names the producer within its namespace.
	Source string
	// Interval is how soon the next heartbeat is due. Zero says that the
	// producer stopped on purpose, and that none is due.
	Interval time.Duration

	// Database is the PostgreSQL database that it watches. The fields below need one.
	Database string
	// ReadUpTo says that all which happened there before this time has been sent.
	ReadUpTo time.Time
	// ReadersSince says that every query from then until ReadUpTo has been sent as a
	// dependent, plain reads too. It is zero for a producer that sees no readers.
	ReadersSince time.Time
	// Epoch changes whenever the database's own record of its queries loses any. So two heartbeats
	// that share one vouch for the time between them, though the producer did not run then.
	Epoch string
	// Caveats say what it may miss all the same, each in a clause for an answer's coverage.
	Caveats []string
	// Roles are those whose queries it sees. None means all.
	Roles []string
	// Calls counts the queries that it knows to have run, and BoundCalls those
	// of them whose uses it could work out.
	Calls, BoundCalls int64
}

// A BlindSpot is a stretch of a namespace's history that its producer knows it missed.
// One that still lasts is sent again with a later Until.
type BlindSpot struct {
	// Namespace is that of its event.
	Namespace string
	// Database is empty where the whole namespace was missed.
	Database string
	// Key tells it from the database's other blind spots, and is the same each time it is sent.
	Key string
	// Since is zero where the start is unknown.
	Since, Until time.Time
	Reason       string
}

// A Snapshot says that everything in a database has been stated anew, at its event's
// time or later. So whatever was last stated before that time is gone. A producer
// takes the time before it starts to read, and sends the snapshot last.
type Snapshot struct {
	// Namespace is that of its event.
	Namespace string
	Database  string
	// Server is what the IDs of this server's relations start with. What came from
	// another server is left alone, since that one may only have lent it its address.
	Server string
	// Objects says that it covers tables and views.
	Objects bool
	// Dependents are the kinds of dependent that it covers.
	Dependents []DependentKind
}

// ProjectServer is the Server of a dbt project's dependents and snapshots. It keeps one
// project's snapshot from ending the nodes of another in the same database.
func ProjectServer(project string) string { return "dbt/" + project + "/" }
