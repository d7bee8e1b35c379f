//go:build interop

package openlineage_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

const (
	shopTables = `
		CREATE TABLE raw_orders (customer int, cents int, paid bool, refunded bool);
		CREATE TABLE customers (id int, name text);
		CREATE TABLE scores (name text, score numeric(20, 2));
		INSERT INTO raw_orders VALUES (1, 250, true, false);
		INSERT INTO customers VALUES (1, 'Ada');
		CREATE TABLE orders AS SELECT customer, (cents / 100.0)::numeric(10, 2) AS dollars, paid, refunded FROM raw_orders;
		CREATE VIEW best AS SELECT max(score) AS score FROM scores`
	password = "etl-password"
)

// Spark reaches the server as 127.0.0.1 and capture names it otherwise, so the
// trace is whole only if the alias joins the two.
func TestOneTraceCrossesPostgreSQLAndSpark(t *testing.T) {
	const namespace = "postgres://shop-db:5432"
	s := stack.New(t)
	source := testenv.Postgres(t, pgserver.PostgresOptions{Settings: map[string]string{"logging_collector": "on", "log_destination": "jsonlog"}})
	execute(t, source.URL(), `CREATE ROLE etl LOGIN PASSWORD '`+password+`'`)
	execute(t, source.URL(), `CREATE DATABASE shop OWNER etl`)
	s.MustIngest("capture", "install", "--source", source.DatabaseURL("shop"), "--role", "etl")
	execute(t, source.RoleURL("etl", password, "shop"), shopTables)

	address := fmt.Sprint("127.0.0.1:", source.Port())
	consumer := s.StartConsumer("--token", "secret", "--namespace-alias", "postgres://"+address+"="+namespace)
	consumer.AwaitStatus("/readyz", http.StatusOK)
	lake := t.TempDir()
	submit(t, consumer.URL, "jdbc:postgresql://"+address+"/shop?user=etl&password="+password, lake)
	// Capture comes last, so Spark's names must find objects that the store has yet to meet.
	s.MustIngest("capture", "run", "--once", "--source", source.DatabaseURL("shop"), "--state-dir", t.TempDir(), "--namespace", namespace)
	awaitAllStored(s, consumer)

	rows := func(query string) []string {
		return s.Rows(`SELECT replace(replace(line, '` + lake + `/', ''), 'shop.public.', '') FROM (` + query + `) lines (line)`)
	}
	wantRows(t, rows(`SELECT format('%s %s.%s -> %s.%s', distance, source, source_column, target, target_column)
	                  FROM lineage.trace('best.score', 'COLUMN', 'UPSTREAM')`),
		`1 scores.score -> best.score`,
		`2 "revenue".total -> scores.score`,
		`3 orders.dollars -> "revenue".total`,
		`3 orders.refunded -> "revenue".total`,
		`4 raw_orders.cents -> orders.dollars`,
		`4 raw_orders.refunded -> orders.refunded`)

	// The listener's flows are not compared: it calls all that comes through JDBC a copy.
	const bySpark = ` WHERE process ->> 'application' LIKE 'spark/%'`
	wantRows(t, rows(`SELECT format('%s.%s -> %s.%s', source, source_column, target, target_column) FROM lineage.column_edges`+bySpark+
		` UNION SELECT format('%s.%s ~> %s', source, source_column, target) FROM lineage.indirect_edges`+bySpark+
		` UNION SELECT format('%s -> %s', source, target) FROM lineage.edges WHERE object_only`),
		`"revenue".name -> scores.name`, `"revenue".total -> scores.score`, `customers.name -> scores.name`,
		`customers.name -> "revenue".name`, `orders.dollars -> "revenue".total`, `orders.refunded -> "revenue".total`,
		`customers.id ~> "revenue"`, `customers.name ~> "revenue"`, `orders.customer ~> "revenue"`, `orders.paid ~> "revenue"`)
	wantRows(t, s.Rows(`SELECT format('%s, has an ID: %s', namespace, id IS NOT NULL) FROM lineage.objects WHERE name = 'orders'`),
		namespace+", has an ID: t")
}

func submit(t *testing.T, headwaterURL string, jobArguments ...string) {
	t.Helper()
	home := filepath.Join(testenv.Tool(t, "spark"), "home")
	java, err := filepath.EvalSymlinks(filepath.Join(testenv.Tool(t, "java"), "bin", "java"))
	if err != nil {
		t.Fatal(err)
	}
	args := []string{
		filepath.Join(home, "bin", "spark-submit"), "--master", "local[1]",
		"--driver-class-path", filepath.Join(testenv.Tool(t, "spark-listener"), "lib", "*"),
		"--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
	}
	for setting := range strings.FieldsSeq(`
		spark.extraListeners=io.openlineage.spark.agent.OpenLineageSparkListener
		spark.openlineage.transport.type=http
		spark.openlineage.transport.url=` + headwaterURL + `
		spark.openlineage.transport.auth.type=api_key
		spark.openlineage.transport.auth.apiKey=secret
		spark.openlineage.transport.timeoutInMillis=60000
		spark.openlineage.namespace=spark
		spark.openlineage.columnLineage.datasetLineageEnabled=true
		spark.ui.enabled=false spark.log.level=WARN spark.sql.shuffle.partitions=1
		spark.sql.warehouse.dir=` + t.TempDir()) {
		args = append(args, "--conf", setting)
	}
	env := []string{"SPARK_HOME=" + home, "SPARK_LOCAL_IP=127.0.0.1", "JAVA_HOME=" + filepath.Dir(filepath.Dir(java))}
	if result := testenv.Run(t, env, "bash", append(append(args, "testdata/spark_job.py"), jobArguments...)...); result.Code != 0 {
		t.Fatal(result.Stdout, result.Stderr)
	}
}

func execute(t *testing.T, databaseURL, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	for statement := range strings.SplitSeq(sql, ";") {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}
