package lineage

import "slices"

// An Origin says what made an event. It decides which older edges the event may
// retire, and whose account of a pair is shown. The empty Origin means FromNative.
type Origin string

// Headwater's own sources.
const (
	FromCapture Origin = "capture"
	FromScan    Origin = "scan"
	FromDBT     Origin = "dbt"
	FromBind    Origin = "bind"
)

// The formats of other producers.
const (
	FromNative      Origin = "native"
	FromSubstrait   Origin = "substrait"
	FromDatabend    Origin = "databend"
	FromTrino       Origin = "trino"
	FromOpenLineage Origin = "openlineage"
)

// Origins lists every origin.
var Origins = []Origin{
	FromCapture, FromScan, FromDBT, FromBind, FromNative, FromSubstrait, FromDatabend, FromTrino, FromOpenLineage,
}

// Known reports whether o is one of Origins.
func (o Origin) Known() bool { return slices.Contains(Origins, o) }
