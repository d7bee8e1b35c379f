package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/answer"
	"headwater/internal/dev/stack"
	"headwater/internal/platform/terminal"
	"headwater/internal/present/text"
	"headwater/pgstore"
)

const (
	tracedObject  = "marts.monthly_revenue"
	tracedColumn  = "revenue"
	traced        = tracedObject + "." + tracedColumn
	changedColumn = "raw.customers.email"
)

// lineageSQL is a user's query, shown as it is run.
const lineageSQL = `SELECT distance,
       concat_ws('.', source_object_database, source_object_name, source_column_name) AS source,
       concat_ws('.', target_object_database, target_object_name, target_column_name) AS target,
       process ->> 'lineage_kind' AS kind
FROM lineage.get_lineage('` + traced + `', 'COLUMN', 'UPSTREAM', 5);`

func (d demo) showAnswers(ctx context.Context, s *stack.Stack) error {
	output := text.Output{Stdout: d.Stdout, Stderr: d.Stderr}
	return s.Store.Read(ctx, "", func(r *pgstore.Reader) error {
		d.ask("Where does monthly revenue come from?", "$ query upstream "+traced)
		upstream, err := answer.Trace(ctx, r, answer.TraceQuestion{Name: answer.Name{Text: traced}, Direction: pgstore.Upstream})
		if err != nil {
			return err
		}
		if err := output.Write(upstream); err != nil {
			return err
		}

		d.ask("The same, in SQL", lineageSQL)
		if err := d.showRows(ctx, s.DatabaseURL(), lineageSQL); err != nil {
			return fmt.Errorf("ask get_lineage: %w", err)
		}

		d.ask("What depends on customers' email addresses?", "$ query impact "+changedColumn)
		impact, err := answer.Impact(ctx, r, answer.ImpactQuestion{Names: []answer.Name{{Text: changedColumn}}})
		if err != nil {
			return err
		}
		return output.Write(impact)
	})
}

func (d demo) ask(question, command string) {
	p := terminal.NewPrinter(d.Stdout)
	p.Line(terminal.Plain, "")
	p.Line(terminal.Bold, question)
	_ = p.Flush() // the answer's own write reports a closed output
	_, _ = fmt.Fprintf(d.Stdout, "%s\n\n", command)
}

func (d demo) showRows(ctx context.Context, url, sql string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	if err := errors.Join(result.Err, conn.Close(ctx)); err != nil {
		return err
	}
	var header []string
	for _, field := range result.FieldDescriptions {
		header = append(header, field.Name)
	}
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	p := terminal.NewPrinter(d.Stdout)
	p.Table(header, rows)
	return p.Flush()
}
