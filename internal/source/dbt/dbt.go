// Package dbt is the source that reads a dbt project. A server binds each compiled
// model, test and snapshot, and nothing is built.
package dbt

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"headwater/history"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/dbt"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/progress"
	"headwater/internal/source"
	"headwater/lineage"
)

// Config configures Run. Only Folder, Source and Sink are needed.
type Config struct {
	// Folder holds manifest.json, or a target folder that does.
	Folder, Source string
	Sink           source.Sink
	// Namespace defaults to the source's, and Tenant to the consumer's.
	Namespace, Tenant string
	QueryText         sqltext.Disclosure
	Progress          io.Writer
}

// A Summary counts what was published.
type Summary struct {
	Project string
	// Gaps counts those of the Nodes whose uses are not all known.
	Nodes, Gaps int
}

// nodesAtOnce bounds the events that are held before they are sent.
const nodesAtOnce = 500

// Run publishes a project once. A node that cannot be bound is a gap, and no error.
func Run(ctx context.Context, config Config) (summary Summary, err error) {
	project, err := dbt.Read(config.Folder)
	if err != nil {
		return summary, err
	}
	connection, err := source.ParseDSN(config.Source, "headwater dbt")
	if err != nil {
		return summary, err
	}
	server, err := binder.ConnectConfig(ctx, connection)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, server.Close(context.WithoutCancel(ctx))) }()
	if err := project.CheckDatabase(server.Identity.Database); err != nil {
		return summary, err
	}
	nodes, err := dbt.NewBinder(ctx, server, project)
	if err != nil {
		return summary, err
	}
	p := &publication{
		Publisher: source.Publisher{
			Sink: config.Sink, Tenant: config.Tenant, Origin: lineage.FromDBT, FollowValues: true,
			Namespace: cmp.Or(config.Namespace, server.Namespace), Database: server.Identity.Database,
		},
		project: project, binder: nodes, queryText: config.QueryText, started: time.Now(),
		bar: progress.New(cmp.Or(config.Progress, io.Discard), "Binding "+project.Name, int64(len(project.Nodes))),
	}
	defer p.bar.Close()
	err = p.publish(ctx)
	return Summary{Project: project.Name, Nodes: len(project.Nodes), Gaps: p.gaps}, err
}

func (p *publication) publish(ctx context.Context) error {
	for nodes := range slices.Chunk(p.project.Nodes, nodesAtOnce) {
		var events []*history.Event
		for _, n := range nodes {
			more, err := p.eventsOf(ctx, n)
			if err != nil {
				return err
			}
			events = append(events, more...)
			p.bar.Add(1)
		}
		if err := p.Publish(ctx, events); err != nil {
			return err
		}
	}
	p.bar.Close()
	// What the manifest leaves uncompiled keeps what was last said of it, so nothing can be said to have gone.
	if left := p.project.Uncompiled(); len(left) > 0 {
		slog.Warn("the manifest lacks some nodes' SQL, as after a run with --select; they stay as they were. "+
			"Run `dbt compile` to publish all", "nodes", len(left), "first", left[0].ID)
		return nil
	}
	end := p.newEvent("project")
	end.Snapshot = &lineage.Snapshot{
		Database: p.Database, Server: lineage.ProjectServer(p.project.Name), Dependents: lineage.ProjectDependents,
	}
	return p.Publish(ctx, []*history.Event{end})
}
