package substrait

import (
	"cmp"
	"strings"

	"headwater/lineage"
)

// A dialect lists the ways in which a producer departs from the standard.
// References are positional, so each one shifts columns. The zero dialect is the standard.
type dialect struct {
	// expressionsOnly: a project with no emit outputs its expressions, and not its input before them.
	expressionsOnly bool
	// unnumberedSets: an aggregate with several grouping sets does not output which one a row is of.
	unnumberedSets bool
	// numberBeforeMeasures: such an aggregate, if it has no emit, outputs each
	// key once however often it lists it, and that number before its measures.
	numberBeforeMeasures bool
	// keysOnce: an aggregate with one grouping set outputs each key once, however often it lists it.
	keysOnce bool
	// dataFusion: made-up names stand for what is no table, and keysOnce may hold.
	dataFusion bool
	// doubtful: the plan fits the standard too, so every target gets a gap.
	doubtful bool
}

func producerOf(root *message) string { return strings.ToLower(root.get("version").text("producer")) }

// withOneName drops DuckDB's default schema. Its plans name that in a write and
// not in a read, which would make two tables of one.
func (l *lowering) withOneName(r lineage.Relation) lineage.Relation {
	if r.Catalog == "" && r.Database == "main" && strings.Contains(producerOf(l.root), "duckdb") {
		r.Database = ""
	}
	return r
}

// lowerInDialect lowers a plan in the dialect that it turns out to be written in.
func lowerInDialect(root *message, source Source) (*lowering, *lineage.RejectError) {
	producer := producerOf(root)
	duckDB, dataFusion := strings.Contains(producer, "duckdb"), strings.Contains(producer, "datafusion")
	if bare, emitting := countProjects(root); !duckDB && !dataFusion || bare == 0 || emitting > 0 {
		return lowerSets(root, source, dialect{dataFusion: dataFusion, numberBeforeMeasures: dataFusion && emitting > 0})
	}
	short, shortErr := lowerSets(root, source, dialect{dataFusion: dataFusion, expressionsOnly: true})
	if dataFusion && shortErr == nil {
		return short, nil // Its versions that follow the standard send an emit.
	}
	full, fullErr := lowerSets(root, source, dialect{dataFusion: dataFusion})
	switch {
	case fullErr != nil:
		return short, shortErr
	case shortErr != nil:
		return full, nil
	default:
		return lowerSets(root, source, dialect{expressionsOnly: true, doubtful: true})
	}
}

// lowerSets finds out whether grouping sets are numbered. If they are not, the
// standard counts one column more than the producer did: names run short, or a
// project seems to compute a last expression that it never emits.
func lowerSets(root *message, source Source, d dialect) (*lowering, *lineage.RejectError) {
	l, err := lowerKeys(root, source, d)
	if l.hasGroupingSets && (err != nil || l.dropsLastExpression) {
		d.unnumberedSets = true
		if unnumbered, stillErr := lowerKeys(root, source, d); stillErr == nil && (err != nil || !unnumbered.dropsLastExpression) {
			return unnumbered, nil
		}
	}
	return l, err
}

// lowerKeys finds out, by the same signs, whether a repeated grouping key is
// output once. DataFusion does so unless the repeats have aliases, which a plan does not show.
func lowerKeys(root *message, source Source, d dialect) (*lowering, *lineage.RejectError) {
	l := newLowering(root, source, d)
	err := catch(l.lowerPlan)
	if l.repeatsKey == nil || err == nil && !l.dropsLastExpression {
		return l, err
	}
	d.keysOnce = true
	once := newLowering(root, source, d)
	onceErr := catch(once.lowerPlan)
	if onceErr == nil && !once.dropsLastExpression {
		return once, nil
	}
	return l, cmp.Or(onceErr, catch(func() {
		l.repeatsKey.reject("repeats a key, and the plan does not show how often it is output: expected each key once")
	}))
}

func countProjects(m *message) (bare, emitting int) {
	if m.schema.name == "ProjectRel" {
		if kind, _ := m.get("common").choice("emit_kind"); kind == "" {
			bare++
		} else {
			emitting++
		}
	}
	for _, member := range m.members {
		if member.message != nil {
			b, e := countProjects(member.message)
			bare, emitting = bare+b, emitting+e
		}
	}
	return bare, emitting
}
