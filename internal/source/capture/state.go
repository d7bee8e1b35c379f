package capture

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"headwater/internal/source"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

// stateVersion is that of the state file's format, which includes the JSON of
// every type under state. Raise it with any change that an older program would
// misread, and keep reading the older formats.
const stateVersion = 2

// stateFile holds the state of the folder's first destination.
const stateFile = "state.json"

// Stdout is the destination of events that are printed.
const Stdout = "standard output"

// state is a position in the log, and all that was known there. Every event
// from before that position has been published to Destination.
type state struct {
	Version     int
	Destination string `json:",omitempty"`
	Namespace   string
	// Installation is the token of the installation that was followed.
	Installation string
	Server       incarnation
	// Backfilled says that the catalog has been reconciled at least once.
	Backfilled bool
	Cursor     *serverlog.Cursor
	Replay     *replay.State

	// Format 1 has none of the rest.

	// Whatever happened from ReadersSince until LogRead, by the server's clock, has been
	// published or lies in one of the BlindSpots.
	ReadersSince, LogRead time.Time
	BlindSpots            blindSpots `json:",omitempty"`
	Watch                 watch
	Continuity            serverlog.Continuity
	Texts                 serverlog.Texts `json:",omitempty"`
	// Dependents is a hash of all the catalog's dependents and annotations, if those were last published at once.
	Dependents string `json:",omitempty"`
}

// positions finds one destination's state among those of a folder.
type positions struct {
	folder      *source.StateFolder
	destination string
	// file is where load found the state, or where a new one belongs.
	file string
	// first is the state of the folder's first destination, if this one has none yet.
	first *state
}

func positionsFor(ctx context.Context, folder *source.StateFolder, config Config) (p *positions, err error) {
	p = &positions{folder: folder}
	if config.Destination != nil {
		p.destination, err = config.Destination(ctx)
	}
	// Another tenant starts with nothing, as another store does.
	if config.Tenant != "" && p.destination != Stdout {
		p.destination += ", tenant " + config.Tenant
	}
	return p, err
}

// load returns nil if nothing has been saved for the destination.
func (p *positions) load() (*state, error) {
	p.file, p.first = fmt.Sprintf("state-%.8x.json", sha256.Sum256([]byte(p.destination))), nil
	if own, err := loadState(p.folder, p.file); own != nil || err != nil {
		return own, err
	}
	first, err := loadState(p.folder, stateFile)
	switch {
	case err != nil:
		return nil, err
	case first != nil && first.Version == 1:
		// Format 1 names no destination. Printing goes on from a copy, and leaves it to the first that publishes.
		if p.destination != Stdout {
			p.file = stateFile
		}
	case first == nil || first.Destination == p.destination:
		p.file = stateFile
	default:
		p.first = first
		return nil, nil
	}
	return first, nil
}

func (p *positions) save(s *state) error {
	s.Version, s.Destination = stateVersion, p.destination
	return p.folder.Save(p.file, s)
}

// loadState returns nil if nothing has been saved.
func loadState(folder *source.StateFolder, name string) (*state, error) {
	path := folder.Path(name)
	data, err := folder.Read(name)
	if err != nil {
		return nil, fatalError{err}
	} else if data == nil {
		return nil, nil
	}
	var header struct{ Version int }
	if err = json.Unmarshal(data, &header); err == nil && header.Version > stateVersion {
		return nil, fatalf("%s has format %d, but this program reads only up to %d: run a newer Headwater",
			path, header.Version, stateVersion)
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
