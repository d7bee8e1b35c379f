package capture

import (
	"context"
	"time"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// A status is what headwater_capture.status() returns.
type status struct {
	installation
	incarnation
	TimeZone, Encoding string
	// Reloaded is when the server last read its configuration.
	Reloaded time.Time
	Setup    setup
	Journal  []journalEntry
}

type installation struct {
	Version int
	Token   string
	// These are as they were at the first install.
	InstalledAt time.Time
	Database    string
	LogFile     string
	LogOffset   int64
}

// An incarnation tells whether a server has gone on from where it was last seen.
type incarnation struct {
	Started  time.Time
	Timeline string
	// Flushed is the end of the durable WAL. Only a restore moves it back.
	Flushed uint64
}

// A setup is all that must hold for statements to be logged, as it was at one moment.
// A version is that of a catalog row. It shows a change even if that has been taken back.
type setup struct {
	At              time.Time
	DatabaseVersion string
	// Destination is log_destination, and TextLogs has the sizes of the newest plain logs.
	Destination     string
	TextLogs        map[string]int64 `json:",omitempty"`
	TriggersVersion string
	TriggersOff     []string                 `json:",omitempty"`
	Roles           map[pgtree.OID]roleSetup `json:",omitempty"`
	// Sessions are those of the captured roles, by the ID that they have in the log.
	Sessions map[string]openSession `json:",omitempty"`
}

type roleSetup struct {
	Name string
	// Names are those under which its records are read, besides Name.
	Names []string
	// It has been captured from Since until Released, which is zero while it still is.
	Since    time.Time
	Released time.Time `json:",omitzero"`
	// Mode is its value of headwater.capture.
	Mode string
	// Missing are capture's settings that it lacks.
	Missing []string `json:",omitempty"`
	// Version is that of all its settings. Order is a hash of the order in which capture's
	// stand, and Others one of the rest.
	Version, Order, Others string
}

// The modes that matter here.
const (
	nestedMode = "nested"
	pausedMode = "paused"
)

type openSession struct {
	Role pgtree.OID
	// Active is when it last ran a statement.
	Started, Active time.Time
}

// A journalEntry is a change that capture itself made: an install, a release, a pause or its end.
type journalEntry struct {
	Number        int
	Before, After setup
}

var errOlderInstall = fatalf("capture was installed in the source by an older Headwater: " +
	"run 'ingest capture install' again. Nothing is lost meanwhile, as long as the server keeps its log")

// status returns the installation's status, with the journal's entries after the given one.
func (f *follower) status(ctx context.Context, seen int) (*status, error) {
	now, err := value[*status](ctx, f.source, "SELECT headwater_capture.status($1)", seen)
	switch {
	case err != nil:
		return nil, err
	case now == nil:
		return nil, fatalf("the installation has lost its own facts: run 'ingest capture install' again")
	case now.Version > installVersion:
		return nil, fatalf("capture was installed in the source by a newer Headwater: run that version or a later one")
	case now.Version < installVersion:
		return nil, errOlderInstall
	}
	f.clockOffset = time.Until(now.Setup.At)
	if f.zone == nil || f.zoneName != now.TimeZone {
		f.zone, f.zoneName = serverlog.NewZone(now.TimeZone), now.TimeZone
	}
	return now, nil
}

// serverTime returns the time by the server's clock, which dates all that capture publishes.
func (f *follower) serverTime() time.Time {
	return time.Now().Add(f.clockOffset).Round(time.Microsecond)
}
