package trial

// Some failures show only when a statement meets a row, and the copy has none. This
// file finds those in the catalog, and words them as the server would.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/inventory"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// The server's codes for errors.
const (
	NullNotAllowed    = "23502"
	noPartition       = "23514"
	NotPermitted      = "42501"
	duplicateColumn   = "42701"
	ambiguousFunction = "42725"
	invalidReference  = "42P10"
	wrongState        = "55000"
)

func (o *Outcome) wouldFail(code string, about Column, format string, args ...any) {
	o.addFault(Fault{Stage: Running, Code: code, Message: fmt.Sprintf(format, args...), About: about})
}

func (o *Outcome) addFault(fault Fault) {
	if !slices.Contains(o.Faults, fault) {
		o.Faults = append(o.Faults, fault)
	}
}

func (t *Trial) checkDemands(ctx context.Context, o *Outcome, c caller, plan []string) error {
	for _, oid := range o.Demands.Denied {
		if table := t.Inventory.Relation(oid); table != nil {
			o.wouldFail(NotPermitted, Column{Relation: oid},
				"row security leaves the role no row of table %q", table.Name.Name)
		}
	}
	for used := range o.Reached {
		if view := t.Inventory.Relation(used.Relation); used.Name == "" && view != nil && !view.Populated {
			o.wouldFail(wrongState, used, "materialized view %q has not been populated", view.Name.Name)
		}
	}
	for _, write := range o.Demands.Writes {
		if err := t.checkWrite(ctx, o, write, plan); err != nil {
			return err
		}
	}
	return t.checkPrivileges(ctx, o, c)
}

func (t *Trial) checkWrite(ctx context.Context, o *Outcome, write pgtree.RowWrite, plan []string) error {
	table, about := t.Inventory.Relation(write.Relation), Column{Relation: write.Relation}
	switch {
	case table == nil:
	case write.Command == pgtree.Insert && table.Kind == inventory.PartitionedTable && len(table.Children) == 0:
		o.wouldFail(noPartition, about, "no partition of relation %q found for row", table.Name.Name)
	case write.Command == pgtree.Insert:
		return t.checkArbiters(ctx, o, table, plan)
	case len(table.Children) > 0 && len(t.Inventory.Published) > 0:
		return t.checkPartitions(ctx, o, table, write.Command)
	}
	return nil
}

const deferrableSQL = `
SELECT COALESCE(string_agg(quote_ident(relname), E'\n'), '')
FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = $1 AND NOT indimmediate AND $2::text IS NOT NULL`

// checkArbiters covers an upsert that would rest on a deferrable constraint. One that names no index rests on all.
func (t *Trial) checkArbiters(ctx context.Context, o *Outcome, table *inventory.Relation, plan []string) error {
	isUpsert := false
	var arbiters []string
	for _, line := range plan {
		isUpsert = isUpsert || strings.Contains(line, "Conflict Resolution: ")
		if _, names, found := strings.Cut(line, "Conflict Arbiter Indexes: "); found {
			arbiters = append(arbiters, strings.Split(names, ", ")...)
		}
	}
	if !isUpsert {
		return nil
	}
	deferrable, err := t.ask(ctx, question{sql: deferrableSQL, oid: table.OID})
	for index := range strings.Lines(deferrable) {
		index = strings.TrimSuffix(index, "\n")
		if arbiters == nil || slices.Contains(arbiters, index) || slices.Contains(arbiters, strings.Trim(index, `"`)) {
			o.wouldFail(wrongState, Column{Relation: table.OID},
				"ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters")
		}
	}
	return err
}

// checkPartitions covers the replica identity of each partition, which a statement's own plan leaves
// out: with nulls for its values, the planner sees that no partition can match.
func (t *Trial) checkPartitions(
	ctx context.Context, o *Outcome, table *inventory.Relation, command pgtree.Command,
) error {
	q := question{sql: "DELETE FROM " + sqlName(table.Name)}
	if command == pgtree.Update && len(table.Columns) > 0 {
		q.sql = fmt.Sprintf("UPDATE %s SET %s = DEFAULT", sqlName(table.Name), quote(table.Columns[0].Name))
	}
	if _, asked := t.answers[q]; !asked {
		_, err := t.planning.explain(ctx, caller{}, q.sql, nil)
		if err != nil && !statistics.IsRefusal(err) {
			return err
		}
		t.answers[q] = ""
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok &&
			(refusal.Code == wrongState || refusal.Code == invalidReference) {
			t.answers[q] = refusal.Message
		}
	}
	if t.answers[q] != "" && !o.Has(Planning) {
		o.wouldFail(wrongState, Column{Relation: table.OID}, "%s", t.answers[q])
	}
	return nil
}

// Each gives the object's name if the role may not use it.
const (
	closedFunctionSQL = `
SELECT COALESCE(min(proname::text), '') FROM pg_proc
WHERE oid = $1 AND NOT has_function_privilege($2::name, oid, 'EXECUTE')`
	closedSequenceSQL = `
SELECT COALESCE(min(relname::text), '') FROM pg_class
WHERE oid = $1 AND CASE relkind WHEN 'S' THEN NOT has_sequence_privilege($2::name, oid, 'USAGE, UPDATE') END`
)

// checkPrivileges covers a sequence, which is checked at each draw, and a call that the planner folded away.
func (t *Trial) checkPrivileges(ctx context.Context, o *Outcome, c caller) error {
	if c.role == "" || o.Has(Privileges) {
		return nil
	}
	check := func(sql, kind string, oids []pgtree.OID) error {
		for _, oid := range oids {
			name, err := t.ask(ctx, question{sql, oid, t.box.Role(c.role)})
			if err != nil {
				return err
			}
			if name != "" {
				o.wouldFail(NotPermitted, Column{Name: name}, "permission denied for %s %s", kind, name)
			}
		}
		return nil
	}
	return errors.Join(check(closedFunctionSQL, "function", o.Functions),
		check(closedSequenceSQL, "sequence", o.Demands.Sequences))
}

const closedDatabaseSQL = `
SELECT CASE WHEN has_database_privilege($2::name, current_database(), '%s') THEN '' ELSE 'closed' END WHERE $1::oid = 0`

// checkDatabase covers what a statement's session needs: to connect, and perhaps to make a temporary table.
func (t *Trial) checkDatabase(ctx context.Context, o *Outcome, c caller, s *Subject) error {
	needs := map[string]bool{
		"CONNECT": t.box.LogsIn(c.role), "TEMPORARY": s.resolved.Creates != nil && s.resolved.Creates.Temporary,
	}
	for _, privilege := range slices.Sorted(maps.Keys(needs)) {
		if c.role == "" || !needs[privilege] {
			continue
		}
		closed, err := t.ask(ctx, question{sql: fmt.Sprintf(closedDatabaseSQL, privilege), role: t.box.Role(c.role)})
		if err != nil {
			return err
		}
		if closed != "" {
			o.wouldFail(NotPermitted, Column{Name: privilege}, "the role has no %s privilege on the database", privilege)
		}
	}
	return nil
}

// A question is a query for one text, with its arguments.
type question struct {
	sql  string
	oid  pgtree.OID
	role string
}

func (t *Trial) ask(ctx context.Context, q question) (answer string, err error) {
	answer, asked := t.answers[q]
	if !asked {
		err = t.box.Catalog().QueryRow(ctx, q.sql, uint32(q.oid), q.role).Scan(&answer)
		t.answers[q] = answer
	}
	return answer, err
}

// A filling is a column that a trigger may set in each row of an Insert or an Update.
type filling struct {
	Column
	command pgtree.Command
}

func (t *Trial) filledByTriggers() map[filling]bool {
	filled := map[filling]bool{}
	for _, run := range t.Runs {
		trigger := run.Trigger
		if trigger == nil || trigger.After || trigger.Instead || trigger.PerStatement {
			continue
		}
		// A general trigger, such as moddatetime, is told its column by an argument.
		names := slices.Clone(trigger.Arguments)
		for _, use := range run.columns {
			if column := t.Inventory.Relation(trigger.Table).ColumnAt(use.Attnum); column != nil &&
				use.Relation == trigger.Table && use.How == lineage.Write {
				names = append(names, column.Name)
			}
		}
		for _, table := range t.tablesOf(trigger) {
			for _, name := range names {
				for command, fires := range map[pgtree.Command]bool{pgtree.Insert: trigger.Insert, pgtree.Update: trigger.Update} {
					if fires {
						filled[filling{Column{table.OID, name}, command}] = true
					}
				}
			}
		}
	}
	return filled
}

// checkRequiredColumns covers a write that leaves null in a column which refuses it.
func (t *Trial) checkRequiredColumns(o *Outcome, filled map[filling]bool) {
	for _, write := range o.Demands.Writes {
		table := t.Inventory.Relation(write.Relation)
		if table == nil || table.Kind != inventory.Table && table.Kind != inventory.PartitionedTable {
			continue
		}
		for _, column := range table.Columns {
			isNull := slices.Contains(write.Nulled, column.Attnum) ||
				write.Command == pgtree.Insert && !slices.Contains(write.Given, column.Attnum)
			if !isNull || column.Generated {
				continue
			}
			if refuser := t.refuserOfNull(table, column.Name, write.Command, filled); refuser != nil {
				o.addFault(Fault{
					Stage: Running, Code: NullNotAllowed, About: Column{refuser.OID, column.Name},
					Message: fmt.Sprintf("null value in column %q of relation %q violates not-null constraint",
						column.Name, refuser.Name.Name),
					Doubtful: refuser != table, // Which partition takes a row rests on values that are not recorded.
				})
			}
		}
	}
}

// refuserOfNull returns a table if it requires a column that no trigger fills, or else such a partition of it, or nil.
func (t *Trial) refuserOfNull(
	table *inventory.Relation, name string, command pgtree.Command, filled map[filling]bool,
) *inventory.Relation {
	if column := table.Column(name); column != nil && t.Inventory.Requires(column) {
		if filled[filling{Column{table.OID, name}, command}] {
			return nil
		}
		return table
	}
	for _, oid := range table.Children {
		if child := t.Inventory.Relation(oid); child.Partition {
			if refuser := t.refuserOfNull(child, name, command, filled); refuser != nil {
				return refuser
			}
		}
	}
	return nil
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func sqlName(name inventory.Name) string { return pgx.Identifier{name.Schema, name.Name}.Sanitize() }
