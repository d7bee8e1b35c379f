package routine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"headwater/extractor"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// The gaps of a statement that leaves a column's value where a reader may find it unseen.
const (
	ReasonSequence = "it sets a sequence to a column's value, which is not followed to all that draw from it"
	ReasonSetting  = "it puts a column's value into a setting, which is not followed to later statements"
)

// maxHolders bounds the settings and sequences that are told apart.
const maxHolders = 64

// Deposited is what a client's statement puts into settings and sequences.
type Deposited struct {
	// Held is what they hold afterwards.
	Held pgtree.Held
	// Settings and Sequences are the bare names of the tables whose values go into each kind.
	Settings, Sequences []string
}

// HeldBefore implements pgtree.Routines.
func (c *Catalog) HeldBefore() pgtree.Held { return c.Held }

// Holding implements pgtree.Routines.
func (c *Catalog) Holding() pgtree.Held { return c.Deposited().Held }

// Deposited follows the client's statement, when first asked. A routine's deposits add to what
// a holder has, since it is unknown which of them ran last.
func (c *Catalog) Deposited() *Deposited {
	if c.deposited != nil {
		return c.deposited
	}
	// A deposit that reads a holder finds what the earlier ones left.
	if c.deposited = (&Deposited{Held: c.Held}); c.Client != nil {
		pgtree.Deposits(c.Client(), c, c.deposit)
	}
	return c.deposited
}

func (c *Catalog) deposit(deposit pgtree.Deposit) {
	d, holder := c.deposited, deposit.Holder
	own := contentsAfter(deposit, &pgtree.Contents{})
	sources, unknown := own.Feeders()
	if holder.Kind() == pgtree.AnySequence {
		sources = slices.DeleteFunc(sources, func(source pgtree.ContentSource) bool { return c.drawsFrom(source, holder) })
	}
	for _, source := range sources {
		if holder.Kind() == pgtree.AnySequence {
			d.Sequences = sortedSet(append(d.Sequences, source.Relation.Name))
		} else {
			d.Settings = sortedSet(append(d.Settings, source.Relation.Name))
		}
	}
	if holder == pgtree.AnySequence {
		return // It would reach every serial column. The gap stands for it.
	}
	held := pgtree.Held{}
	if maps.Copy(held, d.Held); deposit.Direct && holder != holder.Kind() {
		if deposit.Local {
			holder += pgtree.Local
		}
		replace(held, holder)
	}
	if held[holder] == nil && len(held) >= maxHolders {
		holder = holder.Kind()
	}
	if len(sources) > 0 || unknown {
		if held[holder] != nil {
			own = contentsAfter(deposit, held[holder])
		}
		held[holder] = own
	}
	d.Held = held
}

func contentsAfter(deposit pgtree.Deposit, before *pgtree.Contents) *pgtree.Contents {
	if deposit.Plan != nil {
		if after, err := deposit.Fill(before, extractor.Extract); err == nil {
			return after
		}
	}
	return pgtree.UnknownValue("a setting or a sequence has a value that could not be followed")
}

// drawsSQL finds the sequence $3, or with 0 any, among those that own or fill the column $2 of the table $1.
const drawsSQL = `
SELECT true FROM (
  SELECT objid FROM pg_catalog.pg_depend
  WHERE refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND classid = refclassid
    AND refobjid = $1::oid AND refobjsubid = $2::int
  UNION ALL
  SELECT refobjid FROM pg_catalog.pg_attrdef d JOIN pg_catalog.pg_depend ON classid = d.tableoid AND objid = d.oid
  WHERE adrelid = $1::oid AND adnum = $2::int AND refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass) tied(oid)
JOIN pg_catalog.pg_class c USING (oid) WHERE relkind = 'S' AND $3::oid IN (0, c.oid)`

// drawsFrom reports whether a sequence is only set from the columns that it fills, as it is
// after a load by setval('t_id_seq', max(id)). No value then goes anywhere new.
func (c *Catalog) drawsFrom(source pgtree.ContentSource, sequence pgtree.Holder) bool {
	for _, column := range source.Relation.Columns {
		attnum, _ := strconv.Atoi(string(column.ID))
		for _, edge := range source.Columns {
			if edge.Source == column.Name &&
				len(remembered[bool](c, drawsSQL, uint32(source.OID), attnum, uint32(sequence.Sequence()))) == 0 {
				return false
			}
		}
	}
	return true
}

// replace empties a holder, and keeps a setting's value for a rollback.
func replace(held pgtree.Held, holder pgtree.Holder) {
	earlier := cmp.Or(held[holder+pgtree.Replaced], held[holder+pgtree.Restored], held[holder])
	if earlier != nil && holder.Kind() == pgtree.AnySetting && !strings.HasSuffix(string(holder), string(pgtree.Local)) {
		held[holder+pgtree.Replaced] = earlier
	}
	delete(held, holder)
	delete(held, holder+pgtree.Local)
	delete(held, holder+pgtree.Restored)
}

// HeldAfterSet returns what is held after a statement that may be a SET, a RESET or a DISCARD, or may control a transaction.
func HeldAfterSet(held pgtree.Held, sql string) pgtree.Held {
	if len(held) == 0 {
		return held
	}
	c, after := sqltext.NewCursor(sql), maps.Clone(held)
	switch {
	case c.At("reset", "all"), c.At("discard", "all"):
		maps.DeleteFunc(after, func(h pgtree.Holder, _ *pgtree.Contents) bool { return h.Kind() == pgtree.AnySetting })
	case c.TakeAny("set", "reset") && !c.At("local"): // A local value gives way to the earlier one again.
		c.Take("session")
		replace(after, pgtree.Setting(strings.Join(c.Names("."), ".")))
	case c.Peek().IsAny("begin", "start", "commit", "end", "rollback", "abort"):
		for holder, contents := range held {
			if setting, was := strings.CutSuffix(string(holder), string(pgtree.Replaced)); was {
				if delete(after, holder); c.Peek().IsAny("rollback", "abort") {
					after[pgtree.Holder(setting)+pgtree.Restored] = contents
				}
			}
		}
	}
	return after
}
