// Package bind is the source that reads SQL files. A server binds each statement, and nothing runs.
package bind

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"headwater/history"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/terminal"
	"headwater/internal/source"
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
	session.Namespace = cmp.Or(p.Namespace, session.Namespace)
	if p.started.IsZero() {
		p.started = time.Now()
	}
	statements := sqltext.Split(script)
	bar := progress.Hidden(p.Messages)
	if !progress.IsTerminal(p.Events) {
		bar = progress.New(p.Messages, "Binding", int64(len(statements)))
	}
	defer bar.Close()
	warn := func(line int, message string) {
		bar.Printf("%s", terminal.Safe(fmt.Sprintf("%s:%d: %s", name, line, message)))
	}
	for bound := range bindScript(ctx, session, statements) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var lines []byte
		if bound.Err == nil {
			lines, bound.Err = p.encode(ctx, session, name, &bound)
		}
		if _, err := p.Events.Write(lines); err != nil {
			return err
		}
		if session.Closed() {
			return fmt.Errorf("%s:%d: lost the source: %w", name, bound.Line, bound.Err)
		}
		if bound.Err != nil {
			warn(bound.ErrLine, bound.Err.Error())
			if !errors.Is(bound.Err, binder.ErrOnlyWhenRun) {
				p.Refused++
			}
		}
		if bound.Unseen != "" {
			warn(bound.Line, "only running it shows all that it writes: "+bound.Unseen)
		}
		bar.Add(1)
	}
	return ctx.Err()
}

func (p *Printer) encode(ctx context.Context, session *binder.Binder, name string, bound *result) ([]byte, error) {
	hash := sha256.Sum256([]byte(sqltext.Redact(bound.Text)))
	queryID := fmt.Sprintf("bind:%s:%d", lineage.CleanText(filepath.Base(name), 255), bound.Line)
	var lines []byte
	for _, write := range bound.Writes {
		text := cmp.Or(write.Text, bound.Text)
		event := history.Event{
			Order: lineage.Order{Time: p.started, Sequence: p.sequence, QueryID: queryID},
			Details: lineage.Details{
				Origin: lineage.FromBind, FollowValues: true, Evidence: lineage.Unexecuted,
				User: session.User(), Application: "ingest bind",
				Routine:   write.Routine,
				QueryText: p.QueryText.Apply(text), QueryHash: hex.EncodeToString(hash[:16]),
			},
			Tenant: p.Tenant, Namespace: session.Namespace, Plan: write.Plan,
		}
		p.sequence++
		var err error
		if source.HasGap(write.Plan) {
			if event.Named, err = session.Named(ctx, text); err != nil {
				return nil, err
			}
		}
		line, err := history.Encode(&event)
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return lines, nil
}
