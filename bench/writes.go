package main

import (
	"bytes"
	"fmt"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pipeline"
)

// usualStatements returns one run of each of the first jobs.
func usualStatements(jobs int) (statements []lineage.Statement) {
	converter := history.NewConverter(history.Options{}, extractor.Extract, 0)
	for job := range jobs {
		statements = append(statements, must(converter.Convert(workload.Usual(job, job))).Statements...)
	}
	return statements
}

func benchWrites(r *rig) {
	statements := usualStatements(scaled(20_000))
	rate := func(write func(*database)) func() float64 {
		return func() float64 {
			d := r.newStore()
			defer d.drop()
			elapsed := seconds(func() { write(d) })
			expect("stored pairs", d.storedPairs(), len(statements)*workload.UsualPairs)
			return float64(len(statements)) / elapsed
		}
	}

	// COPY gets the rows ready-made, in binary and in the order in which they were
	// stored, and commits as often.
	type load struct {
		table string
		rows  []byte
	}
	written := r.newStore()
	written.write(statements)
	commits := make([][]load, (len(statements)-1)/pipeline.DefaultBatchSize+1)
	for _, table := range []string{"lineage._object", "lineage._job", "lineage._edge"} {
		size := written.number(`SELECT count(*) FROM `+table)/len(commits) + 1
		var columns string
		check(written.conn.QueryRow(r.ctx, `SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
			WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`, table).Scan(&columns))
		written.exec(`CREATE TEMPORARY TABLE frozen AS SELECT ` + columns + ` FROM ` + table)
		for i := range commits {
			var rows bytes.Buffer
			must(written.conn.PgConn().CopyTo(r.ctx, &rows, fmt.Sprintf(`COPY (TABLE frozen LIMIT %d OFFSET %d) TO STDOUT BINARY`, size, i*size)))
			commits[i] = append(commits[i], load{table, rows.Bytes()})
		}
		written.exec(`DROP TABLE frozen`)
	}
	size := written.number(`SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'r'`)
	r.notes = append(r.notes, fmt.Sprintf("A usual event has %s bytes. Its job takes %s bytes in the store, indexes included.",
		figure(float64(len(workload.Usual(0, 0)))), figure(float64(size)/float64(len(statements)))))
	written.drop()

	comparison{
		measure: "Store writes, all new", beside: "plain COPY", unit: "events/s", atLeast: 0.8,
		ours: rate(func(d *database) { d.write(statements) }),
		theirs: rate(func(d *database) {
			for _, loads := range commits {
				d.exec(`BEGIN`)
				for _, l := range loads {
					must(d.conn.PgConn().CopyFrom(r.ctx, bytes.NewReader(l.rows), `COPY `+l.table+` FROM STDIN BINARY`))
				}
				d.exec(`COMMIT`)
			}
		}),
	}.run()
}
