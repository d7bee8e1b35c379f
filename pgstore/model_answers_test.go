package pgstore_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headwater/lineage"
)

// A link is the facts that join two nodes, merged.
type link struct {
	from, to node
	indirect lineage.Flow
	flow     lineage.Flow
	kind     lineage.EdgeKind
	queryID  string
	active   bool
	// flowPrecedence is that of the facts that gave the flow.
	flowPrecedence int
}

var rank = []string{"", "IDENTITY", "TRANSFORMATION", "AGGREGATION", "DML", "CTAS", "CREATE_VIEW"}

func stronger[S ~string](a, b S) S {
	if slices.Index(rank, string(a)) > slices.Index(rank, string(b)) {
		return a
	}
	return b
}

// precedence is 0 for the origins that rank highest.
var precedence = map[lineage.Origin]int{lineage.FromScan: -1, lineage.FromDBT: -2, lineage.FromBind: -3, lineage.FromOpenLineage: -4}

func (m *model) sourceOf(f fact) (source *modelObject, active bool) {
	if source = m.at(f.source); source == nil && f.follows && f.source.id != "" {
		return m.at(f.sourceName), false
	}
	return source, true
}

// shown returns the facts that hold, less what OpenLineage reports of something that a
// bound plan tells. Those that should speak for a link come last.
func (m *model) shown() []fact {
	holding := m.holding()
	shown := slices.DeleteFunc(slices.Clone(holding), func(f fact) bool {
		return f.origin == lineage.FromOpenLineage && slices.ContainsFunc(holding, func(bound fact) bool {
			target := m.at(f.target)
			if bound.origin == lineage.FromOpenLineage || bound.flow == "" || m.at(bound.target) != target {
				return false
			}
			if f.gap != "" {
				gap, _ := m.node(target, f.to)
				written, _ := m.node(target, bound.to)
				return gap.column != "" && gap == written
			}
			source, _ := m.sourceOf(f)
			boundSource, _ := m.sourceOf(bound)
			return source == boundSource
		})
	})
	slices.SortStableFunc(shown, func(a, b fact) int { return precedence[a.origin] - precedence[b.origin] })
	return shown
}

func (m *model) links(byColumn bool) (links []*link) {
	for _, f := range m.shown() {
		source, active := m.sourceOf(f)
		if !active {
			f.from.ID = ""
		}
		from, hasSource := m.node(source, f.from)
		to, hasTarget := m.node(m.at(f.target), f.to)
		if f.gap != "" || !hasSource || !hasTarget || from.modelObject == to.modelObject || byColumn && f.flow == "" {
			continue
		}
		if !byColumn {
			from, to = node{modelObject: from.modelObject}, node{modelObject: to.modelObject}
		}
		var indirect lineage.Flow
		if !slices.Contains(rank, string(f.flow)) {
			indirect = f.flow
		}
		i := slices.IndexFunc(links, func(l *link) bool { return l.from == from && l.to == to && l.indirect == indirect })
		if i < 0 {
			i, links = len(links), append(links, &link{from: from, to: to, indirect: indirect})
		}
		l := links[i]
		if f.flow != "" && precedence[f.origin] != l.flowPrecedence {
			l.flow, l.flowPrecedence = "", precedence[f.origin]
		}
		l.flow, l.kind = cmp.Or(indirect, stronger(l.flow, f.flow)), stronger(l.kind, f.kind)
		l.queryID, l.active = f.queryID, l.active || active
	}
	return links
}

func (n node) String() string { return n.name.namespace + "/" + n.name.name + "." + n.column }

func (l *link) ends() string { return fmt.Sprint(l.from, " ", l.to, " ", l.kind, " ", l.queryID) }

func (l *link) status() string {
	switch {
	case !l.active:
		return "REPLACED"
	case l.from.masked:
		return "MASKED"
	}
	return "ACTIVE"
}

// answers returns the lines that answersSQL must give.
func (m *model) answers(way way) (lines []string) {
	say := func(words ...any) { lines = append(lines, strings.TrimSpace(fmt.Sprintln(words...))) }
	objectLinks, columnLinks := m.links(false), m.links(true)
	for _, l := range objectLinks {
		if l.indirect == "" {
			say("edge", l.ends(), l.status())
		}
	}
	for _, l := range columnLinks {
		if l.indirect == "" {
			say("pair", l.ends(), l.status(), l.flow)
		} else {
			say("indirect", l.ends(), l.flow)
		}
	}
	gaps := map[[2]any]string{}
	for _, f := range m.shown() {
		if to, exists := m.node(m.at(f.target), f.to); exists && f.gap != "" {
			gaps[[2]any{to, f.gap}] = f.queryID
		}
	}
	for gap, queryID := range gaps {
		say("gap", gap[0], gap[1], queryID)
	}
	for a, o := range m.objects {
		if m.at(a) != o {
			continue
		}
		starts := []node{{modelObject: o}}
		say("object", starts[0], strings.ToUpper(string(cmp.Or(o.kind, lineage.Table))), o.id)
		for _, c := range m.columns(o) {
			starts = append(starts, node{o, c.Name, c.Masked})
			say("column", starts[len(starts)-1], c.Masked, c.ID)
		}
		for _, start := range starts {
			links := columnLinks
			if start.column == "" {
				links = objectLinks
			}
			if m.at(o.name) == o { // a name leads to its holder alone
				for l, distance := range walk(links, start, way) {
					say("walk", start, distance, l.ends(), l.status(), l.flow)
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

type way struct {
	direction string
	indirect  bool
}

// walk goes breadth first. Among columns, a node with no column is an object's
// rows, which bear on each of its columns.
func walk(links []*link, start node, w way) map[*link]int {
	distances := map[*link]int{}
	for reached, distance := []node{start}, 1; len(reached) > 0; distance++ {
		var next []node
		for _, l := range links {
			near, far, rows := l.to, l.from, l.to.column == ""
			if w.direction == "DOWNSTREAM" {
				near, far = l.from, l.to
			}
			touches := func(n node) bool {
				if w.direction == "DOWNSTREAM" {
					rows = n.column == ""
				}
				return n == near || rows && n.modelObject == near.modelObject
			}
			if distances[l] == 0 && (w.indirect || l.indirect == "") && slices.ContainsFunc(reached, touches) {
				distances[l], next = distance, append(next, far)
			}
		}
		reached = next
	}
	return distances
}

const endsSQL = `concat(source_namespace, '/', source, '.', source_column, ' ', target_namespace, '/', target, '.', target_column),
	process ->> 'edge_kind', process ->> 'query_id'`

const answersSQL = `
	WITH object AS (SELECT *, concat(namespace, '/', object, '.') AS label FROM lineage.objects WHERE status = 'ACTIVE'),
	named AS (SELECT DISTINCT namespace, object, domain = 'STAGE' AS is_stage, label FROM object),
	start AS (
	  SELECT namespace, object AS name, CASE WHEN is_stage THEN 'STAGE' ELSE 'TABLE' END AS domain, label FROM named
	  UNION ALL
	  SELECT DISTINCT n.namespace, n.object || '.' || c.column_name, 'COLUMN', n.label || c.column_name
	  FROM named n JOIN lineage.columns c USING (namespace, object)
	  WHERE pg_temp.resolves(n.object || '.' || c.column_name, n.namespace))
	SELECT line COLLATE "C" FROM (
	  SELECT concat_ws(' ', 'object', label, domain, id) FROM object
	  UNION ALL
	  SELECT concat_ws(' ', 'column', concat(namespace, '/', object, '.', column_name), masked::text, column_id) FROM lineage.columns
	  UNION ALL
	  SELECT concat_ws(' ', 'edge', ` + endsSQL + `, source_status)
	  FROM lineage.edges, (SELECT '' AS source_column, '' AS target_column) none
	  UNION ALL
	  SELECT concat_ws(' ', 'pair', ` + endsSQL + `, source_status, flow) FROM lineage.column_edges
	  UNION ALL
	  SELECT concat_ws(' ', 'indirect', ` + endsSQL + `, flow) FROM lineage.indirect_edges, (SELECT '' AS target_column) none
	  UNION ALL
	  SELECT concat_ws(' ', 'gap', concat(target_namespace, '/', target, '.', target_column), reason, query_id) FROM lineage.gaps
	  UNION ALL
	  SELECT concat_ws(' ', 'walk', label, distance, ` + endsSQL + `, source_status, flow)
	  FROM start, lineage.trace(name, domain, $1, 100, namespace, $2)
	) answer(line) ORDER BY 1`

// Only a name's holder can be asked about, and it may lack a column of its rival.
const resolvesSQL = `
	CREATE FUNCTION pg_temp.resolves(name text, namespace text) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
	  RETURN (lineage.resolve(name, 'COLUMN', namespace)).status = 'ACTIVE';
	EXCEPTION WHEN undefined_table THEN
	  RETURN false;
	END $$`
