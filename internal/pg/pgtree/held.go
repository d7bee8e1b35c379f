package pgtree

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"headwater/history/plan"
	"headwater/lineage"
)

// A setting or a sequence can carry a value from one statement to another:
//
//	SELECT set_config('app.rate', rate::text, false) FROM fx;
//	INSERT INTO bill (rate) VALUES (current_setting('app.rate')::numeric);
//
// Each is treated as a temporary table of one column, which is empty until a statement fills it.

// A Holder is a setting, by its name, or a sequence, by its OID. With neither it may be any of its kind.
type Holder string

// The kinds of holder, with which each starts.
const (
	AnySetting  Holder = "setting "
	AnySequence Holder = "sequence "
)

// Setting returns the holder of a name.
func Setting(name string) Holder { return AnySetting + Holder(strings.ToLower(name)) }

// Kind returns AnySetting or AnySequence.
func (h Holder) Kind() Holder { return h[:strings.IndexByte(string(h), ' ')+1] }

// A setting may have several values at once, which are kept under its holder with an ending.
const (
	// Local is one that lasts for a transaction, and leaves the session's own in place.
	Local Holder = " local"
	// Replaced is one that a rollback would bring back, and so no reader finds. Restored is one that it has.
	Replaced Holder = " replaced"
	Restored Holder = " restored"
)

// Sequence returns the OID of a sequence that is known, and otherwise 0.
func (h Holder) Sequence() OID {
	oid, _ := strconv.ParseUint(strings.TrimPrefix(string(h), string(AnySequence)), 10, 32)
	return OID(oid)
}

// Held is what has flowed into holders. One that has no column's value is left out.
type Held map[Holder]*Contents

// The built-in functions that fill and read holders.
const (
	setConfig, currentSetting, currentSettingOrNull = 2078, 2077, 3294
	setval, setvalWithFlag                          = 1576, 1765
	nextval, currval, lastval                       = 1574, 1575, 2559
)

func fillsHolder(function OID) bool {
	return function == setConfig || function == setval || function == setvalWithFlag
}

func readsHolder(function OID) bool {
	return function == currentSetting || function == currentSettingOrNull ||
		function == nextval || function == currval || function == lastval
}

// holderOf returns what a call of one of those functions names.
func (s *scope) holderOf(call node) Holder {
	named := call.get("args").item(0)
	switch calledFunction(call) {
	case setConfig, currentSetting, currentSettingOrNull:
		name, _ := s.key(named)
		return Setting(name)
	}
	if class := constantClass(named); class != 0 {
		return AnySequence + Holder(strconv.FormatUint(uint64(class), 10))
	}
	return AnySequence
}

// heldColumn is the only column of heldTable, which stands for each holder.
const heldColumn = "value"

var heldTable = lineage.Relation{
	Name: "held", Kind: lineage.Table, Temporary: true, Columns: []lineage.Column{{Name: heldColumn, ID: "1"}},
}

// readHolder lowers what a call finds in a holder. That is a literal unless a column's value was put there.
func (s *scope) readHolder(call node) plan.Expr {
	held := s.routines.Holding()
	if len(held) == 0 {
		return plan.Expr{}
	}
	wanted := s.holderOf(call)
	var values []plan.Expr
	for _, holder := range slices.Sorted(maps.Keys(held)) {
		isWanted := holder == wanted || holder == wanted+Local || holder == wanted+Restored
		if isWanted || holder == wanted.Kind() || wanted == holder.Kind() && !strings.HasSuffix(string(holder), string(Replaced)) {
			s.readsHeld = true
			values = append(values, s.home().readContents(&Table{Relation: heldTable, Contents: held[holder]})(heldColumn))
		}
	}
	return s.either(values)
}

// anyHeld reports whether a holder may have a column's value. For a client's own statement it goes
// by the earlier ones, which costs nothing.
func (s *scope) anyHeld() bool {
	return len(s.routines.HeldBefore()) > 0 || len(s.places) > 0 && len(s.routines.Holding()) > 0
}

// doubtHeldBehind makes a gap of a view that reads a column's value from a holder. The view's own
// edges are the same for all sessions, and cannot show that.
func (s *scope) doubtHeldBehind(view *Table) {
	if !s.anyHeld() {
		return
	}
	trial := emptyScope(s.catalog, plan.Other)
	trial.inlinesViews = true
	trial.inlineView(&source{owner: trial, table: view}, false)
	if trial.withRoutines(nil); trial.readsHeld {
		s.doubt("the view " + view.Relation.QualifiedName() + " reads a setting or a sequence that has a column's value")
	}
}

// A Deposit is what one call of set_config or setval puts into a holder.
type Deposit struct {
	Holder Holder
	// Write is for Fill. Its Plan is nil if the call could not be lowered.
	Write
	// Direct says that the call stands in the client's own statement.
	Direct bool
	// Local says that a setting may have the value only until the transaction ends.
	Local bool
}

// depositing stands for set_config and setval, whose second argument is the value.
var depositing = &Routine{Name: "a setting or a sequence"}

// Deposits calls take for each deposit that a statement may make, at any depth, in the order of the texts.
func Deposits(run Run, catalog Catalog, take func(Deposit)) {
	w := newCallWalk(catalog, (*Step).deposits)
	w.unknown = func(string) {} // What such a routine does is its own gap.
	visit := func(in *invocation, step *Step) {
		for _, call := range step.facts().deposits {
			deposit := lowerDeposit(&invocation{routine: depositing, outer: in, step: step, call: call}, catalog)
			deposit.Direct = step.Tree == run.Tree
			flag := datum(call.get("args").item(2))
			deposit.Local = calledFunction(call) == setConfig && (len(flag) == 0 || flag[0] != 0)
			take(deposit)
		}
		if set := step.Sets; set != nil {
			call := &Step{Call: &Value{Kind: Called, Operands: []*Value{nil, set.Value}}, Conditions: step.Conditions}
			deposit := lowerDeposit(&invocation{routine: depositing, outer: in, step: call}, catalog)
			deposit.Holder = Setting(set.Name)
			take(deposit)
		}
	}
	w.visit, w.visitOwn = visit, visit
	run.walk(w)
}

func lowerDeposit(in *invocation, catalog Catalog) Deposit {
	s := emptyScope(catalog, plan.Insert)
	s.followsRecursion = true
	var deposit Deposit
	if in.call.tree != nil {
		deposit.Holder = s.holderOf(in.call).Kind()
	}
	f := s.instantiate(in)
	if f == nil {
		return deposit
	}
	if f.site != nil {
		deposit.Holder = f.site.holderOf(in.call)
	}
	d := &destination{table: &Table{Relation: heldTable}}
	s.write(d, row{1: s.define(f.argument(1, nil))}, plan.Expr{})
	if writes, _ := s.result(d); len(writes) == 1 {
		deposit.Write = writes[0]
	}
	return deposit
}

// Feeders returns the sources that give a holder its value, and whether there may be unknown ones.
func (c *Contents) Feeders() (sources []ContentSource, unknown bool) {
	for _, source := range c.Sources {
		if len(source.Columns) > 0 {
			sources = append(sources, source)
		}
	}
	return sources, slices.ContainsFunc(c.Gaps, func(gap lineage.Gap) bool { return gap.Column != "" })
}

// UnknownValue returns the contents of a holder whose sources are unknown.
func UnknownValue(reason string) *Contents {
	return &Contents{Gaps: []lineage.Gap{{Column: string(heldTable.Columns[0].ID), Reason: reason}}}
}
