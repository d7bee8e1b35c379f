// Package bind is the source that reads SQL files. A server binds each statement, and nothing runs.
package bind

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"headwater/history"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/progress"
	"headwater/lineage"
)

// A Printer binds scripts and prints their events, one to a line.
type Printer struct {
	Source string
	// Namespace defaults to the source's, and Tenant to the consumer's.
	Namespace, Tenant string
	QueryText         sqltext.Disclosure
	// Events takes the events, and Messages the progress and the refusals.
	Events, Messages io.Writer

	// Refused counts the statements that could not be bound.
	Refused int

	// All events have one time, and their sequence keeps the scripts' order.
	started  time.Time
	sequence int64
}

// Print binds one script, in a session of its own. Its error is one of the
// source or of the output: a statement's is reported and counted.
func (p *Printer) Print(ctx context.Context, name, script string) (err error) {
	session, err := binder.Connect(ctx, p.Source)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close(context.WithoutCancel(ctx))) }()
	if p.started.IsZero() {
		p.started = time.Now()
	}
	statements := sqltext.Split(script)
	bar := progress.Hidden(p.Messages)
	if !progress.IsTerminal(p.Events) {
		bar = progress.New(p.Messages, "Binding", int64(len(statements)))
	}
	defer bar.Close()
	for bound := range bindScript(ctx, session, statements) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var lines []byte
		if bound.Err == nil {
			lines, bound.Err = p.encode(session, name, &bound)
		}
		if _, err := p.Events.Write(lines); err != nil {
			return err
		}
		if session.Closed() {
			return fmt.Errorf("%s:%d: lost the source: %w", name, bound.Line, bound.Err)
		}
		if bound.Err != nil {
			bar.Printf("%s", strings.Map(printable, fmt.Sprintf("%s:%d: %s", name, bound.ErrLine, bound.Err)))
			if !errors.Is(bound.Err, binder.ErrOnlyWhenRun) {
				p.Refused++
			}
		}
		if bound.Unseen != "" {
			bar.Printf("%s", strings.Map(printable, fmt.Sprintf("%s:%d: only running it shows what these write: %s", name, bound.Line, bound.Unseen)))
		}
		bar.Add(1)
	}
	return ctx.Err()
}

func (p *Printer) encode(session *binder.Binder, name string, bound *Bound) ([]byte, error) {
	if len(bound.Plans) == 0 {
		return nil, nil
	}
	hash := sha256.Sum256([]byte(sqltext.Redact(bound.Text)))
	event := history.Event{
		Order: lineage.Order{Time: p.started, QueryID: fmt.Sprintf("bind:%s:%d", lineage.CleanText(filepath.Base(name), 255), bound.Line)},
		Details: lineage.Details{
			Evidence: lineage.Unexecuted, User: session.User(), Application: "ingest bind",
			QueryText: p.QueryText.Apply(bound.Text), QueryHash: hex.EncodeToString(hash[:16]),
		},
		Tenant: p.Tenant, Namespace: p.Namespace,
	}
	if event.Namespace == "" {
		event.Namespace = session.Namespace
	}
	var lines []byte
	for _, event.Plan = range bound.Plans {
		event.Sequence, p.sequence = p.sequence, p.sequence+1
		line, err := history.Encode(&event)
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return lines, nil
}

// printable keeps a name in a server's message from acting on a terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
