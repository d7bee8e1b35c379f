package history

import (
	"regexp"
	"strings"

	"headwater/lineage"
)

// captureQueryID matches the query IDs that capture gives: a session of the server
// and a line of its log, or the name of something that capture did on its own.
var captureQueryID = regexp.MustCompile(`^([0-9a-f]{8}\.[0-9a-f]+-[0-9]+|reconcile-[0-9A-Za-z]+|carry-over|rename-database)$`)

// origin returns the origin of an event whose other fields have been read.
//
// A producer may use "origin" for something of its own, so a value that is none of
// ours is no error. Stored event logs hold events of capture and bind that state no
// origin. Those are told by their query IDs, exactly as the store's migration told
// them, so that a replay finds the rows that it made before.
func (e *envelope) origin(event *Event) lineage.Origin {
	stated := lineage.Origin(strings.Trim(string(e.fields[fieldOrigin].raw), `"`))
	switch {
	case stated.Known():
		return stated
	case e.has(fieldSubstrait):
		return lineage.FromSubstrait
	case event.Application == "ingest bind" && strings.HasPrefix(event.QueryID, "bind:"):
		return lineage.FromBind
	case captureQueryID.MatchString(event.QueryID):
		return lineage.FromCapture
	}
	return lineage.FromNative
}
