package capture

import (
	"encoding/json"
	"errors"

	"headwater/internal/source"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

// stateVersion is that of the state file's format, which includes the JSON of
// every type under state. Raise it with any change that an older program would
// misread, and keep reading the older formats.
const stateVersion = 1

const stateFile = "state.json"

// state is a position in the log, and all that was known there. Every event
// from before that position has been published.
type state struct {
	Version   int
	Namespace string
	// Installation is the token of the installation that was followed.
	Installation string
	Server       incarnation
	// Backfilled says that the catalog has been reconciled at least once.
	Backfilled bool
	Cursor     *serverlog.Cursor
	Replay     *replay.State
}

// loadState returns nil if nothing has been saved.
func loadState(folder *source.StateFolder) (*state, error) {
	path := folder.Path(stateFile)
	data, err := folder.Read(stateFile)
	if err != nil {
		return nil, fatalError{err}
	} else if data == nil {
		return nil, nil
	}
	var header struct{ Version int }
	if err = json.Unmarshal(data, &header); err == nil && header.Version > stateVersion {
		return nil, fatalf("%s has format %d, but this program reads only up to %d: run a newer Headwater", path, header.Version, stateVersion)
	}
	var s state
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && (s.Version < 1 || s.Cursor == nil || s.Replay == nil) {
		err = errors.New("it is not capture's state")
	}
	if err != nil {
		return nil, fatalf("cannot read %s: %w; remove it to start again from the log that the server still has", path, err)
	}
	return &s, nil
}
