package catalog

import (
	"cmp"
	"net/url"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// foreignSQL selects the Foreign of the table c. It takes only the options that
// name the other table, since any other may hold a secret.
const foreignSQL = `
    SELECT pg_catalog.jsonb_build_object(
      'Options', (SELECT pg_catalog.jsonb_object_agg(option_name, option_value)
                  FROM pg_catalog.pg_options_to_table(s.srvoptions || f.ftoptions)
                  WHERE option_name IN ('host', 'hostaddr', 'port', 'service', 'dbname', 'schema_name', 'table_name')
                    AND (option_name <> 'dbname' OR option_value !~ '=|://')),
      'Columns', (SELECT pg_catalog.jsonb_object_agg(attname, option_value)
                  FROM pg_catalog.pg_attribute, pg_catalog.pg_options_to_table(attfdwoptions)
                  WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND option_name = 'column_name'),
      'OwnPort', pg_catalog.current_setting('port'))
    FROM pg_catalog.pg_foreign_table f
    JOIN pg_catalog.pg_foreign_server s ON s.oid = f.ftserver
    JOIN pg_catalog.pg_foreign_data_wrapper w ON w.oid = s.srvfdw
    JOIN pg_catalog.pg_proc p ON p.oid = w.fdwhandler AND p.proname = 'postgres_fdw_handler'
    WHERE f.ftrelid = c.oid`

// Foreign says which table a table of postgres_fdw stands for.
type Foreign struct {
	// Options are those of the table and of its server.
	Options map[string]string `json:",omitempty"`
	// Columns gives the other table's name for each column that has a different one.
	Columns map[string]string `json:",omitempty"`
	// OwnPort is the port of the server that has the foreign table.
	OwnPort string
}

const reasonUnknownRemote = "the foreign table's server does not spell out its host and database"

// namespace returns that of the other server, given that of this one.
func (f *Foreign) namespace(own string) string {
	host, port := cmp.Or(f.Options["host"], f.Options["hostaddr"], "localhost"), cmp.Or(f.Options["port"], "5432")
	if !isSocket(host) && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
		return namespaceOf(host, port)
	}
	// The other server is on the machine of this one, whatever we call that.
	if port == f.OwnPort {
		return own
	}
	if address, err := url.Parse(own); err == nil && address.Scheme == "postgres" {
		host = address.Hostname()
	} else if isSocket(host) {
		host = "localhost"
	}
	return namespaceOf(host, port)
}

// remote returns the table that s stands for.
func (s *Snapshot) remote(ownNamespace string) (remote lineage.Relation, known bool) {
	options := s.Foreign.Options
	remote = lineage.Relation{
		Namespace: s.Foreign.namespace(ownNamespace), Catalog: options["dbname"],
		Database: cmp.Or(options["schema_name"], s.Schema), Name: cmp.Or(options["table_name"], s.Name),
	}
	for _, column := range s.Columns {
		// Two columns may stand for one.
		if other := (lineage.Column{Name: s.Foreign.column(column.Name)}); !slices.Contains(remote.Columns, other) {
			remote.Columns = append(remote.Columns, other)
		}
	}
	return remote, remote.Catalog != "" && options["service"] == ""
}

func (f *Foreign) column(name string) string { return cmp.Or(f.Columns[name], name) }

// foreignRead returns the plan by which a table of postgres_fdw shows the table that it stands for.
func foreignRead(s *Snapshot, tables pgtree.Catalog, ownNamespace string) *plan.Plan {
	remote, known := s.remote(ownNamespace)
	// A partition's rows count as its root's.
	table := tables.Table(cmp.Or(s.Root, s.OID))
	if table == nil {
		return nil
	}
	var read *plan.Plan
	if known {
		var columns []columnPair
		for _, column := range s.Columns {
			columns = append(columns, columnPair{source: s.Foreign.column(column.Name), target: column.Name})
		}
		read = copyPlan(remote, table.Relation, columns)
	} else if gaps, _ := pgtree.LowerUnknown(s.OID, plan.Other, reasonUnknownRemote, tables); len(gaps) > 0 {
		read = gaps[0].Plan
	}
	if read != nil && s.Root == 0 {
		read.Statement = plan.CreateView // it replaces the link to an earlier table
	}
	return read
}

// ForeignWrite turns the plan of a write to a table of postgres_fdw into that of the
// same write to the table that it stands for. Send both. For any other target it returns nil.
func ForeignWrite(target *Snapshot, p *plan.Plan, ownNamespace string) *plan.Plan {
	if target == nil || target.Foreign == nil {
		return nil
	}
	remote, known := target.remote(ownNamespace)
	if !known {
		return nil // its Definition is a gap
	}
	far := *p
	far.Relations, far.Writes = append(slices.Clone(p.Relations), remote), nil
	for _, write := range p.Writes {
		moved := plan.Write{Relation: len(p.Relations), When: write.When}
		for _, value := range write.Values {
			value.Column = target.Foreign.column(value.Column)
			moved.Values = append(moved.Values, value)
		}
		far.Writes = append(far.Writes, moved)
	}
	return &far
}

type columnPair struct{ source, target string }

// copyPlan returns a plan that copies columns as they are. It leaves out those that either side lacks.
func copyPlan(source, target lineage.Relation, columns []columnPair) *plan.Plan {
	has := func(relation lineage.Relation, name string) bool {
		return slices.ContainsFunc(relation.Columns, func(column lineage.Column) bool { return column.Name == name })
	}
	scan, write := &plan.Node{Op: plan.Scan}, plan.Write{Relation: 1}
	for i, pair := range columns {
		if !has(source, pair.source) || !has(target, pair.target) {
			continue
		}
		symbol := plan.Symbol(i + 1)
		scan.Columns = append(scan.Columns, plan.Binding{Symbol: symbol, Column: pair.source})
		write.Values = append(write.Values, plan.Value{Column: pair.target, Expr: plan.Ref(symbol)})
	}
	return &plan.Plan{
		Statement: plan.Insert, Relations: []lineage.Relation{source, target},
		Input: scan, Writes: []plan.Write{write}, ViewsBindIDs: true, FollowRebuilds: true,
	}
}
