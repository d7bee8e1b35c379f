package pgstore

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"headwater/lineage"
)

// An observation is what one statement says about one relation.
type observation struct {
	reference
	// op is empty for a mention.
	op lineage.CatalogOp
	at stamp
	by producer
	// columns have no IDs where they go by name.
	columns []lineage.Column
	retires bool
	copies  []columnCopy
}

// An object is all that is known of one address. Every part of it keeps the
// newest of what it observes, so that the order of arrival cannot matter.
type object struct {
	key               key
	tenant, namespace string
	// id is empty for an object that goes by its name.
	id lineage.ID

	name objectName
	// A put or a drop sets livedAt. Without one, an object is live.
	livedAt stamp
	dropped bool
	// missing says that a snapshot has lacked it since it was last seen.
	missing bool
	columnSet
	// firm is columnSet without what OpenLineage and Trino have reported, or nil if that is nothing.
	firm                        *columnSet
	purgedBefore, retiredBefore stamp
	objectPast

	// isAlias says that an ID-addressed object has held this name.
	isAlias   bool
	holdsName bool

	// stored is nil for an object that has no row yet.
	stored *storedObject
}

type objectName struct {
	catalog, database, name string
	kind                    lineage.Kind
	key                     key
	at                      stamp
	// stated says that a catalog change gave the name.
	stated bool
}

// A storedObject is what an object's row held when it was read.
type storedObject struct {
	state                       []byte
	shown                       key
	name                        objectName
	livedAt                     stamp
	isAlias, holdsName          bool
	purgedBefore, retiredBefore stamp
	// rebuiltBefore is that of its row, which counts its name's.
	rebuiltBefore stamp
	scopeMarks    []keyedStamp
	rebuilds      []stamp
	// names is how many it had had.
	names   int
	endedAt *time.Time
}

func newObject(r reference) *object {
	return &object{key: r.address, tenant: r.tenant, namespace: r.namespace, id: lineage.ID(r.addressID())}
}

// observe applies one observation, but for its marks. Those of one statement have
// equal stamps, and the last of them wins.
func (o *object) observe(seen *observation) {
	isMention := seen.op == ""
	o.seenAt = max(o.seenAt, seen.at)
	if seen.Name != "" {
		o.observeName(seen, !isMention && o.id != "")
	}
	if seen.Name != "" && o.id != "" {
		o.rememberName(seen.nameKey, seen.at)
	}
	if (!isMention || o.id == "") && seen.at >= o.livedAt {
		o.livedAt, o.dropped = seen.at, seen.op == lineage.Drop || seen.op == lineage.Purge
	}
	o.observeColumns(seen)
}

// observeMarks applies the part of an observation that ends jobs.
func (o *object) observeMarks(seen *observation) {
	if seen.op == lineage.Purge {
		o.purgedBefore = max(o.purgedBefore, seen.at.before())
	}
	if seen.retires {
		o.observeRebuild(seen)
	}
}

func (o *object) observeColumns(seen *observation) {
	isReport := seen.by.origin == lineage.FromOpenLineage || seen.by.origin == lineage.FromTrino
	if isReport && o.firm == nil {
		o.firm = &columnSet{o.stated, o.statedAt, slices.Clone(o.mentioned)}
	}
	if !isReport && o.firm != nil {
		o.firm.observe(seen)
	}
	var superseded []lineage.Column
	if seen.op == lineage.Put && seen.columns != nil {
		superseded = o.statedUpTo(seen.at)
	}
	o.columnSet.observe(seen)
	o.rememberColumns(superseded)
	if seen.at < o.statedAt {
		o.rememberColumns(seen.columns)
	}
	o.rememberCopies(seen.copies)
}

// firmColumns returns what has been said of o's columns, but for those reports.
func (o *object) firmColumns() *columnSet { return cmp.Or(o.firm, &o.columnSet) }

func (o *object) observeName(seen *observation, stated bool) {
	outranks := stated && !o.name.stated
	if !outranks && (stated != o.name.stated || seen.at < o.name.at) {
		return
	}
	kind := seen.Kind
	if kind == "" && seen.op != "" && seen.op != lineage.Put {
		kind = o.name.kind // a drop need not repeat what it drops
	}
	o.name = objectName{seen.Catalog, seen.Database, seen.Name, kind, seen.nameKey, seen.at, stated}
}

func (o *object) live() bool { return !o.dropped && !o.missing && !o.isAlias }

// qualified is empty while only the ID is known.
func (o *object) qualified() string {
	r := lineage.Relation{Catalog: o.name.catalog, Database: o.name.database, Name: o.name.name, Kind: o.name.kind}
	return r.QualifiedName()
}

// takesNameFrom reports whether o has the better claim to a name that both have.
func (o *object) takesNameFrom(rival *object) bool {
	return cmp.Or(cmp.Compare(o.name.at.before(), rival.name.at.before()), compareIDs(o.id, rival.id)) > 0
}

// compareIDs puts numbers first, in numeric order, and the rest bytewise.
func compareIDs(a, b lineage.ID) int {
	digits := func(id lineage.ID) int {
		if strings.Trim(string(id), "0123456789") != "" {
			return lineage.MaxRecordBytes
		}
		return len(id)
	}
	return cmp.Or(cmp.Compare(digits(a), digits(b)), cmp.Compare(a, b))
}
