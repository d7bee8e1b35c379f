package statistics

// nextval('orders_id_seq') is recorded as nextval($1). That may be any sequence which the role may
// draw on, and a sequence that belongs to a column is dropped with it.

import (
	"context"
	"fmt"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A Sequence belongs to the column Attnum of Table, or to none.
type Sequence struct {
	OID, Table pgtree.OID
	Attnum     int
}

// A role that has been dropped may have had any privilege.
const sequencesSQL = `
SELECT pg_catalog.concat_ws(' ', seqrelid, COALESCE(refobjid, 0), COALESCE(refobjsubid, 0))
FROM pg_catalog.pg_sequence LEFT JOIN pg_catalog.pg_roles r ON rolname = $1::text
LEFT JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_class'::regclass AND objid = seqrelid
  AND refclassid = classid AND deptype IN ('a', 'i')
WHERE r.oid IS NULL OR pg_catalog.has_sequence_privilege(r.oid, seqrelid, 'USAGE, UPDATE') ORDER BY seqrelid`

// PossibleSequences returns those that an entry may have named in its lost literals.
func (r *Resolver) PossibleSequences(ctx context.Context, entry Bound) (sequences []Sequence, err error) {
	draws, sets := sequenceCalls(entry.Text)
	if !draws && !sets {
		return nil, nil
	}
	b := &binding{Resolver: r}
	var ofItsTables []Sequence
	for _, row := range b.names(ctx, sequencesSQL, entry.Role) {
		var s Sequence
		if _, err := fmt.Sscan(row, &s.OID, &s.Table, &s.Attnum); err != nil {
			return nil, fmt.Errorf("read the sequences: %w", err)
		}
		if sequences = append(sequences, s); slices.Contains(entry.Tables, s.Table) {
			ofItsTables = append(ofItsTables, s)
		}
	}
	// A load ends with setval($1, max(id)) FROM orders, which is about that table's own.
	if !draws && len(ofItsTables) > 0 {
		return ofItsTables, b.err
	}
	return sequences, b.err
}

// sequenceCalls reports whether a text reads or sets a sequence whose name it has lost.
func sequenceCalls(text string) (draws, sets bool) {
	for c := sqltext.NewCursor(text); !c.Done(); {
		function := c.Next()
		if !function.IsAny("nextval", "currval", "setval") {
			continue
		}
		ahead := *c
		arguments, _ := ahead.Group()
		if slices.ContainsFunc(arguments.Until(",").Rest(), isLost) {
			draws, sets = draws || !function.Is("setval"), sets || function.Is("setval")
		}
	}
	return draws, sets
}

func isLost(t sqltext.Token) bool { return t.Kind == sqltext.Parameter || t.Is("?") }
