package openlineage

import (
	"slices"
	"strings"

	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// A script is what the run's SQL writes.
type script struct {
	writes []foreignsql.Write
	// datasets has the tables that are inputs or outputs.
	datasets map[*foreignsql.Table]int
}

// maxCheckedDatasets bounds the datasets among which each name of the text is sought.
const maxCheckedDatasets = 1000

func (c *checker) readScript() *script {
	s := &script{datasets: map[*foreignsql.Table]int{}}
	listed := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.inputs, c.outputs))))
	if c.SQL == "" || len(listed) > maxCheckedDatasets {
		return s
	}
	tables := map[int]*foreignsql.Table{}
	for _, i := range listed {
		tables[i] = &foreignsql.Table{Columns: valueOf(c.Datasets[i].Schema), Complete: c.hasWholeSchema(i)}
		s.datasets[tables[i]] = i
	}
	engine := c.Datasets[c.outputs[0]].identifier()
	writes, ok := foreignsql.Read(c.SQL, foreignsql.Options{
		Find:     func(name []string) *foreignsql.Table { return tables[c.datasetNamed(name, listed)] },
		Fold:     engine.fold,
		Brackets: engine.scheme() == "mssql" || engine.scheme() == "sqlserver",
	})
	if ok {
		s.writes = writes
	}
	return s
}

// writesTo returns the statements that write an output. A bare query does, if it is all that there is.
func (c *checker) writesTo(output int) []foreignsql.Write {
	if c.script == nil {
		c.script = c.readScript()
	}
	all := c.script.writes
	if len(all) == 1 && all[0].Table == nil && len(c.outputs) == 1 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(w foreignsql.Write) bool {
		dataset, known := c.script.datasets[w.Table]
		return !known || dataset != output
	})
}

// datasetNamed returns the only candidate whose name ends as the given one does, or noDataset.
func (r *report) datasetNamed(name []string, candidates []int) int {
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		fitting := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
			own := r.Datasets[i].identifier().parts()
			shared := min(len(own), len(name))
			return !slices.EqualFunc(own[len(own)-shared:], name[len(name)-shared:], equal)
		})
		if len(fitting) == 1 {
			return fitting[0]
		}
	}
	return noDataset
}

// datasetOf returns the dataset of a table that the text reads, or noDataset. One that
// is no input needs as full a name as the output has, since no search path is known.
func (f *finding) datasetOf(table *foreignsql.Table) int {
	if dataset, listed := f.script.datasets[table]; listed {
		return dataset
	}
	output := f.Datasets[f.output].identifier()
	if len(table.Name) == len(output.parts()) && len(table.Name) > 1 {
		id := identifier{output.Namespace, strings.Join(table.Name, ".")}
		if slices.Equal(id.parts(), table.Name) && id.check() == nil {
			return f.find(id)
		}
	}
	if f.inputsAreAll {
		return noDataset
	}
	var told []int
	for _, l := range valueOf(f.Datasets[f.output].Mapped) {
		if l.Dataset != noDataset && !slices.Contains(told, l.Dataset) && len(told) < maxCheckedDatasets {
			told = append(told, l.Dataset)
		}
	}
	return f.datasetNamed(table.Name, told)
}

// sourcesRead returns the datasets that a write reads, and gives a gap for any that the event hides.
func (f *finding) sourcesRead(write foreignsql.Write) []int {
	var sources []int
	for _, table := range write.Reads {
		source := f.datasetOf(table)
		if source != noDataset {
			sources = append(sources, source)
		}
		if table.Name != nil && (source == noDataset || f.inputsAreAll) {
			f.addGap("", reasonUnlisted)
			f.named = append(f.named, table.Name[len(table.Name)-1])
		}
	}
	return sources
}

// maxCheckedPairs bounds the pairs that are checked, each of which is sought among the columns.
const maxCheckedPairs = 20_000

func (f *finding) canCheckByText(writes []foreignsql.Write) bool {
	told := valueOf(f.Datasets[f.output].Mapped)
	cannot := func(w foreignsql.Write) bool {
		// A producer that names other columns than the query does knows the table.
		return w.Unread || w.ByPosition && slices.ContainsFunc(told, func(l link) bool {
			_, has := w.Lookup(l.To)
			return !has
		})
	}
	// A text that reads no table is not the whole of a job that has inputs.
	readsTables := slices.ContainsFunc(writes, func(w foreignsql.Write) bool { return len(w.Reads) > 0 })
	if !readsTables && len(f.inputs) > 0 && !f.parsesText() {
		return false
	}
	return len(writes) > 0 && len(told)*len(writes) <= maxCheckedPairs && !slices.ContainsFunc(writes, cannot)
}

func (f *finding) checkByText(writes []foreignsql.Write) {
	for _, l := range valueOf(f.Datasets[f.output].Mapped) {
		f.checkPair(l, writes)
	}
	stored := map[link]bool{}
	for _, l := range f.links {
		stored[link{Dataset: l.Dataset, From: strings.ToLower(l.From), To: strings.ToLower(l.To)}] = true
	}
	for _, write := range writes {
		f.checkOmissions(write, stored)
	}
}

// checkPair keeps a pair whose source column some write bears out. What it drops
// needs no gap, since checkOmissions gives one wherever a true pair may be lacking.
func (f *finding) checkPair(l link, writes []foreignsql.Write) {
	for _, write := range writes {
		column, has := write.Lookup(l.To)
		if !has {
			continue
		}
		kept := l
		kept.To, _ = f.Datasets[f.output].columnNamed(column.Name)
		if l.Dataset == noDataset {
			f.links = append(f.links, kept)
			continue
		}
		fitting := slices.DeleteFunc(slices.Clone(column.Sources), func(s foreignsql.Source) bool {
			return !strings.EqualFold(s.Column, l.From) || f.datasetOf(s.Table) == noDataset
		})
		if exact := slices.IndexFunc(fitting, func(s foreignsql.Source) bool {
			return f.datasetOf(s.Table) == l.Dataset
		}); exact >= 0 {
			fitting = fitting[exact : exact+1]
		}
		if len(fitting) == 1 && f.isStorable(kept.To, fitting[0].Column) {
			f.keep(kept, f.datasetOf(fitting[0].Table), fitting[0].Column)
		}
	}
}

func (f *finding) isStorable(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name == "" || lineage.CheckName(name) != nil })
}

// checkOmissions gives a gap and an object edge for all that a write has, or may have, beyond the stored pairs.
func (f *finding) checkOmissions(write foreignsql.Write, stored map[link]bool) {
	read := f.sourcesRead(write)
	unsure := write.Opaque
	for _, column := range write.Columns {
		omits := column.Unsure
		for _, source := range column.Sources {
			pair := link{
				Dataset: f.datasetOf(source.Table), From: strings.ToLower(source.Column), To: strings.ToLower(column.Name),
			}
			if stored[pair] {
				continue
			}
			if omits = true; pair.Dataset != noDataset {
				f.linkObjects(pair.Dataset)
			}
		}
		if omits {
			f.addGap(column.Name, reasonOmitted)
		}
		unsure = unsure || column.Unsure
	}
	for _, table := range write.Stars {
		if source := f.datasetOf(table); source != noDataset {
			f.linkObjects(source)
		}
	}
	if !write.Closed() {
		f.addGap("", reasonOmitted)
	}
	if unsure {
		f.linkObjects(read...)
	}
	for _, source := range read {
		if source != f.output && !slices.ContainsFunc(f.links, func(l link) bool { return l.Dataset == source }) {
			relation := f.Datasets[source].identifier().relation()
			f.links = append(f.links, link{Dataset: source, Flow: lineage.Filter})
			f.addGap("", reasonLeftOut+relation.QualifiedName())
		}
	}
}
