package wire

import (
	"time"

	"headwater/lineage"
)

var (
	heartbeatFields = []string{
		"source", "interval_ms", "database", "read_up_to", "readers_since", "epoch", "caveats", "roles", "calls", "bound_calls",
	}
	blindSpotFields = []string{"key", "database", "since", "until", "reason"}
	snapshotFields  = []string{"database", "server", "objects", "dependents"}
)

// Heartbeat reads a heartbeat, without checking it.
func (d *Decoder) Heartbeat() *lineage.Heartbeat {
	beat := new(lineage.Heartbeat)
	for o := d.OpenObject(heartbeatFields); o.Next(); {
		switch o.Field {
		case "source":
			beat.Source = d.Name()
		case "interval_ms":
			// Clamping keeps the product from overflowing, and still fails the check.
			milliseconds := max(-1, min(d.Int(), lineage.MaxHeartbeatInterval.Milliseconds()+1))
			beat.Interval = time.Duration(milliseconds) * time.Millisecond
		case "database":
			beat.Database = d.Name()
		case "read_up_to":
			beat.ReadUpTo = d.Time()
		case "readers_since":
			beat.ReadersSince = d.Time()
		case "epoch":
			beat.Epoch = d.Name()
		case "caveats":
			beat.Caveats = d.Labels()
		case "roles":
			beat.Roles = d.Labels()
		case "calls":
			beat.Calls = d.Int()
		case "bound_calls":
			beat.BoundCalls = d.Int()
		}
	}
	return beat
}

// BlindSpots reads a list of blind spots.
func (d *Decoder) BlindSpots() []lineage.BlindSpot {
	return listOf(&d.Cursor, "a list of blind spots", d.blindSpot)
}

func (d *Decoder) blindSpot() (spot lineage.BlindSpot) {
	o := d.OpenObject(blindSpotFields)
	for o.Next() {
		switch o.Field {
		case "key":
			spot.Key = d.Name()
		case "database":
			spot.Database = d.Name()
		case "since":
			spot.Since = d.Time()
		case "until":
			spot.Until = d.Time()
		case "reason":
			spot.Reason = d.Label()
		}
	}
	if err := spot.Check(); err != nil {
		d.Fail(o.start, err)
	}
	return spot
}

// Snapshot reads a snapshot, without checking it.
func (d *Decoder) Snapshot() *lineage.Snapshot {
	snapshot := new(lineage.Snapshot)
	kind := func() lineage.DependentKind { return lineage.DependentKind(d.Name()) }
	for o := d.OpenObject(snapshotFields); o.Next(); {
		switch o.Field {
		case "database":
			snapshot.Database = d.Name()
		case "server":
			snapshot.Server = d.Name()
		case "objects":
			snapshot.Objects = d.Bool()
		case "dependents":
			snapshot.Dependents = listOf(&d.Cursor, "a list of kinds of dependent", kind)
		}
	}
	return snapshot
}

// Heartbeat writes the heartbeat member, if there is one.
func (e *Encoder) Heartbeat(beat *lineage.Heartbeat) {
	if beat == nil {
		return
	}
	e.Key("heartbeat").Open('{')
	e.Optional("source", beat.Source)
	// Rounding up keeps a short interval from meaning "stopped".
	e.Key("interval_ms").Int((beat.Interval + time.Millisecond - 1).Milliseconds())
	e.Optional("database", beat.Database)
	e.Time("read_up_to", beat.ReadUpTo)
	e.Time("readers_since", beat.ReadersSince)
	e.Optional("epoch", beat.Epoch)
	e.Labels("caveats", beat.Caveats)
	e.Labels("roles", beat.Roles)
	if beat.Calls > 0 {
		e.Key("calls").Int(beat.Calls)
		e.Key("bound_calls").Int(beat.BoundCalls)
	}
	e.Close('}')
}

// BlindSpots writes the blind_spots member, unless there are none.
func (e *Encoder) BlindSpots(spots []lineage.BlindSpot) {
	list(e, "blind_spots", spots, func(spot *lineage.BlindSpot) {
		e.Open('{')
		e.Key("key").Quote(spot.Key)
		e.Optional("database", spot.Database)
		e.Time("since", spot.Since)
		e.Time("until", spot.Until)
		e.Label("reason", spot.Reason)
		e.Close('}')
	})
}

// Snapshot writes the catalog_snapshot member, if there is one.
func (e *Encoder) Snapshot(snapshot *lineage.Snapshot) {
	if snapshot == nil {
		return
	}
	e.Key("catalog_snapshot").Open('{')
	e.Key("database").Quote(snapshot.Database)
	e.Optional("server", snapshot.Server)
	e.Flag("objects", snapshot.Objects)
	list(e, "dependents", snapshot.Dependents, func(kind *lineage.DependentKind) { e.Quote(string(*kind)) })
	e.Close('}')
}
