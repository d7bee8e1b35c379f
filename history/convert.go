package history

import (
	"time"

	"headwater/history/plan"
	"headwater/lineage"
)

// DefaultCacheBytes holds about 3,000 plans of 25 column pairs each.
const DefaultCacheBytes = 32 << 20

// An ExtractFunc validates a plan and returns its lineage. It must be pure.
// It is extractor.Extract, which this package does not depend on.
type ExtractFunc func(*plan.Plan) (*lineage.QueryLineage, error)

// A Converter turns records of any format into what the store takes. A plan
// whose bytes it has seen before is neither decoded nor extracted again, and
// its statements share one *lineage.QueryLineage. It is safe for concurrent use.
type Converter struct {
	options Options
	extract ExtractFunc
	cache   *planCache
}

// Converted is what one record came to. It may be nothing but a Format.
type Converted struct {
	Format     Format
	Statements []lineage.Statement
	RunPiece   *lineage.RunPiece
	Heartbeat  *lineage.Heartbeat
	// Time is the record's newest event time, or zero if it has none.
	Time time.Time
	// Failed says that the record reports a statement that changed nothing.
	Failed bool
	// Reused says that the plan's lineage came from the cache.
	Reused bool
}

// NewConverter returns a converter that remembers plans within about
// cacheBytes of memory. With zero it remembers none.
func NewConverter(options Options, extract ExtractFunc, cacheBytes int) *Converter {
	return &Converter{options: options, extract: extract, cache: newPlanCache(cacheBytes)}
}

// Convert decodes and extracts one record. Every error is a
// *lineage.RejectError, and the result does not refer to payload.
func (c *Converter) Convert(payload []byte) (Converted, error) {
	var e envelope
	defer e.release()
	if record, native, err := e.open(payload, c.options); !native {
		return convertOutside(record), err
	}
	var event Event
	if err := e.readEvent(&event, c.options); err != nil {
		return Converted{}, err
	}
	extracted, reused, err := c.lineageOf(&e, &event)
	if err != nil {
		return Converted{}, err
	}
	converted := Converted{Format: e.format(), Heartbeat: event.Heartbeat, Time: event.Time, Failed: event.Failed, Reused: reused}
	if !event.Failed && (extracted != nil || event.statesFacts()) {
		converted.Statements = []lineage.Statement{event.Statement(extracted)}
	}
	return converted, nil
}

func (c *Converter) lineageOf(e *envelope, event *Event) (extracted *lineage.QueryLineage, reused bool, err error) {
	if !e.has(fieldPlan) && !e.has(fieldSubstrait) {
		return nil, false, nil
	}
	if e.has(fieldPlan) && len(e.fields[fieldPlan].raw) == 0 || e.has(fieldSubstrait) && len(e.fields[fieldSubstrait].raw) == 0 {
		return nil, false, e.readPlan(event, c.options) // A field with no value must not pass for an absent one.
	}
	key := planKey{
		tenant: event.Tenant, namespace: event.Namespace,
		parts: [...][]byte{
			e.fields[fieldPlan].raw, e.fields[fieldSubstrait].raw, e.fields[fieldExpressions].raw, e.fields[fieldCatalog].raw,
		},
	}
	hash := c.cache.hash(&key)
	if extracted = c.cache.get(hash, &key); extracted != nil {
		return extracted, true, nil
	}
	stated := len(event.Catalog)
	if err := e.readPlan(event, c.options); err != nil {
		return nil, false, err
	}
	if extracted, err = c.extract(event.Plan); err != nil {
		return nil, false, e.relocate(err)
	}
	if len(event.Catalog) == stated { // The cache would lose the changes that Substrait DDL adds.
		c.cache.put(hash, &key, extracted)
	}
	return extracted, false, nil
}

func convertOutside(record Record) Converted {
	converted := Converted{Format: record.Format, Statements: record.Statements, RunPiece: record.RunPiece}
	if record.RunPiece != nil {
		converted.Time = record.RunPiece.Time
	}
	for i := range record.Statements {
		if t := record.Statements[i].Time; t.After(converted.Time) {
			converted.Time = t
		}
	}
	return converted
}
