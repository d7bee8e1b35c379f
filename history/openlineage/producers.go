package openlineage

import (
	"regexp"
	"slices"
	"strings"

	"headwater/lineage"
)

// This file holds what is known of particular producers, from their source.

// A producerName is stored in a report where it bears on how the run is assembled.
type producerName string

const (
	// dbt and Airflow take column lineage from a parser that sees no catalog.
	dbt     producerName = "dbt"
	airflow producerName = "airflow"
	// dagster gives the jobs of all assets in one of its runs the same run ID.
	dagster producerName = "dagster"
)

// isFrom looks at the producer's URL and at the jobType facet, either of which may be all that tells.
func (e *event) isFrom(name string) bool {
	if strings.EqualFold(valueOf(e.Job).Facets.Type.Integration, name) {
		return true
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("/:-.", r) }
	return slices.Contains(strings.FieldsFunc(strings.ToLower(e.Producer), isSeparator), name)
}

// readProducer notes where the event's producer says more than it knows.
func (r *reader) readProducer(e *event) {
	for _, name := range []producerName{dbt, airflow, dagster} {
		if r.Producer == "" && e.isFrom(string(name)) {
			r.Producer = name
		}
	}
	r.isTrino = e.isFrom("trino") || strings.HasPrefix(e.Job.Namespace, "trino://")
	r.isDuckDB = e.isFrom("duck_lineage")
	r.hasPlans = r.isTrino || r.isDuckDB || e.isFrom("spark") || e.isFrom("flink") || e.isFrom("hive")
	r.fullRefresh = valueOf(e.Run).Facets.DBT.FullRefresh == true
	r.Seeds = r.Producer == dbt && strings.EqualFold(e.Job.Facets.Type.Kind, "SEED")
}

// partitionClause matches INSERT OVERWRITE t PARTITION (…), and not OVER (PARTITION BY …).
var partitionClause = regexp.MustCompile(`(?is)\boverwrite\b[^(]*\bpartition\s*\(|\breplace\s+where\b`)

// overwritesPartitions reports whether Spark's OVERWRITE may concern only some partitions.
func (r *reader) overwritesPartitions(e *event) bool {
	mode, _ := valueOf(e.Run).Facets.Spark.Properties["spark.sql.sources.partitionOverwriteMode"].(string)
	return strings.EqualFold(mode, "dynamic") || strings.Contains(e.Job.Name, "overwrite_partitions_dynamic") ||
		partitionClause.MatchString(r.SQL)
}

// allowFor corrects what a dataset's facets say by what its producer means by them.
func (r *reader) allowFor(d *dataset, said *datasetInfo) {
	// DuckDB calls every INSERT, UPDATE and DELETE so. Only a file is truly overwritten.
	if r.isDuckDB && said.change() == "OVERWRITE" && !d.isLocation() && !valueOf(said.View) {
		said.Partial = true
	}
	if r.isTrino && said.Mapped != nil {
		*said.Mapped = withoutScans(*said.Mapped)
	}
	switch config := d.Facets.DBT.Config; config.Materialized {
	case "ephemeral":
		said.Ephemeral = true
	case "view":
		said.View, said.Rebuilt = new(true), said.Output
	case "table", "materialized_view", "dynamic_table":
		said.Rebuilt = said.Output
	case "incremental":
		said.Rebuilt = said.Output && r.fullRefresh && config.Incremental.FullRefresh != false
	}
}

// withoutScans drops the filters on columns that give values. Trino lists every
// column that it scans as bearing on the whole output, so that says nothing of those.
func withoutScans(links []link) []link {
	givesValues := map[columnOf]bool{}
	for _, l := range links {
		if l.Flow.Direct() {
			givesValues[columnOf{l.Dataset, l.From}] = true
		}
	}
	return slices.DeleteFunc(links, func(l link) bool {
		return l.Flow == lineage.Filter && givesValues[columnOf{l.Dataset, l.From}]
	})
}

// parsesText reports whether the producer is known to guess its column lineage from SQL.
func (r *report) parsesText() bool { return r.Producer == dbt || r.Producer == airflow }

// retiringJob names the job whose older edges a rebuild retires. To dbt, a model is
// one job under 'dbt run' and another under 'dbt build'.
func (r *report) retiringJob() string {
	if r.Producer == dbt {
		return strings.TrimSuffix(r.Job, ".build.run")
	}
	return r.Job
}

// scheme returns the sort of system that holds a dataset, such as postgres.
func (id identifier) scheme() string {
	scheme, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(id.Namespace), "jdbc:"), ":")
	return scheme
}

// caseBlindSchemes are the engines in which names that differ only in case are, as a rule, one name.
var caseBlindSchemes = []string{
	"awsathena", "bigquery", "databricks", "db2", "duckdb", "hive", "mariadb", "mssql", "mysql", "oracle", "presto",
	"redshift", "snowflake", "spark", "sqlite", "sqlserver", "teradata", "trino", "unitycatalog",
}

// fold spells a name that has no quotes as the dataset's engine does.
func (id identifier) fold(name string) string {
	switch id.scheme() {
	case "postgres", "redshift", "trino", "presto", "awsathena", "hive":
		return strings.ToLower(name)
	case "snowflake", "oracle", "db2":
		return strings.ToUpper(name)
	}
	return name
}

// columnNamed returns the schema's own spelling of a column, or false if it has no such column.
func (d *datasetInfo) columnNamed(name string) (string, bool) {
	schema, id := valueOf(d.Schema), d.identifier()
	if slices.Contains(schema, name) {
		return name, true
	}
	isBlind, folded := slices.Contains(caseBlindSchemes, id.scheme()), id.fold(name)
	for _, column := range schema {
		if column == folded || isBlind && strings.EqualFold(column, name) {
			return column, true
		}
	}
	return name, false
}

// respellColumns spells the columns of every link as their schemas do.
func (r *report) respellColumns() {
	spelled := map[columnOf]string{}
	respell := func(dataset int, name *string) {
		if dataset == noDataset || *name == "" || r.Datasets[dataset].Schema == nil {
			return
		}
		key := columnOf{dataset, *name}
		if spelled[key] == "" {
			spelled[key], _ = r.Datasets[dataset].columnNamed(*name)
		}
		*name = spelled[key]
	}
	for i := range r.Datasets {
		links, _ := r.Datasets[i].links()
		for j := range links {
			respell(i, &links[j].To)
			respell(links[j].Dataset, &links[j].From)
		}
	}
}
