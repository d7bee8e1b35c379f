// Package replay turns the records of a PostgreSQL log into history events. It
// keeps what the server knew at each record: the catalog, and every session's
// statements, temporary tables and open transaction.
//
// Given the same State and the same records it gives the same events, so
// whatever follows a saved State can be replayed after a crash.
//
// A note is a record that capture's own SQL has logged: a definition, which tells what
// DDL changed, or a mark, which tells what has ended. A sighting is a record that shows
// where a routine has got to. An effect is an event that waits for its transaction's outcome.
package replay

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/platform/lists"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// An Outcome is what became of a transaction or a subtransaction.
type Outcome string

// The outcomes, as pg_xact_status spells them. Any other value means unknown.
const (
	Committed  Outcome = "committed"
	Aborted    Outcome = "aborted"
	InProgress Outcome = "in progress"
)

// A Server answers what the log leaves open.
type Server interface {
	// Outcomes must ask in the order given.
	Outcomes(ctx context.Context, xids []uint32) (map[uint32]Outcome, error)
	Tables(ctx context.Context, oids []pgtree.OID) ([]*Table, error)
	Functions(ctx context.Context, oids []pgtree.OID) ([]*Function, error)
	Links(ctx context.Context, oids []pgtree.OID) ([]catalog.Link, error)
}

// An Extractor finds the lineage of a plan.
type Extractor func(*plan.Plan) (*lineage.QueryLineage, error)

// Options configure a Replayer.
type Options struct {
	Server Server
	// Binder binds the statements of routines that the log has no tree for. Without it those are gaps.
	Binder    routine.Server
	Namespace string
	Extract   Extractor
	// QueryText returns what may be published of a statement's text.
	QueryText func(string) string
	// Decode converts text from the database's encoding. It is nil for UTF-8.
	Decode func(string) string
	// Missed is told of records that the log should have had.
	Missed func(why string)
}

// A Replayer applies records to a State. After an error the State is half
// changed, and must be discarded.
type Replayer struct {
	*State
	options Options
	// Nested has each captured role, and whether its sessions log plans.
	Nested map[string]bool

	index
	outcomes map[uint32]Outcome
	events   []*history.Event
	tokens   []string
	// now stamps the events of the present record.
	now *stamp
	// queries spares a repeat the work of finding its uses, for as long as epoch is queriesEpoch.
	queries      map[string]*query
	queriesEpoch int64
	// library summarizes routines, on server. That is nil once it has failed during the present call.
	library    *routine.Library
	server     *binder.PastLocks
	countsSent time.Time
	// shown is options.QueryText, and keyOfSource is keyOf for the string that a statement stands in.
	shown, keyOfSource func(string) string
	// epoch changes whenever a statement might be lowered differently.
	epoch          int64
	reconciliation *Reconciliation
	adopted        bool

	// ctx and err belong to the call in progress. Lowering looks tables up
	// through an interface that has room for neither.
	ctx context.Context
	err error
}

// New returns a Replayer that goes on from state.
func New(state *State, options Options) *Replayer {
	r := &Replayer{State: state, options: options, epoch: 1, countsSent: time.Now()}
	r.shown, r.keyOfSource = keepingLast(options.QueryText), keepingLast(keyOf[string])
	r.now = &stamp{Time: r.Clock, QueryID: "resume"}
	r.newLibrary(options.Binder)
	r.buildIndex()
	return r
}

// Apply replays records, which the server wrote before the call. With none, it
// still notices transactions that have ended.
func (r *Replayer) Apply(ctx context.Context, records []*serverlog.Record) error {
	r.ctx = ctx
	notes := map[*serverlog.Record]*note{}
	for _, record := range records {
		if record.Recode(r.decoded); record.Kind() == serverlog.Note {
			notes[record] = r.readNote(record)
		}
	}
	if err := r.loadOutcomes(records, notes); err != nil {
		return err
	}
	// The server's catalog already has whatever these notes tell of.
	hasDDL := slices.ContainsFunc(records, func(record *serverlog.Record) bool { return notes[record].isDDL() })
	if hasDDL || r.server == nil || r.server.Refused {
		r.newLibrary(r.options.Binder)
	}
	if !r.adopted {
		r.adopted = true
		for _, s := range r.Sessions {
			s.adoptStatements()
		}
	}
	r.settleDefinitions()
	r.Prepared = slices.DeleteFunc(r.Prepared, r.settlePrepared)
	for _, record := range records {
		r.Clock = max(r.Clock+1, record.Time.UnixMicro())
		r.now = &stamp{Time: r.Clock, QueryID: record.Session + "-" + strconv.FormatInt(record.Line, 10)}
		switch kind := record.Kind(); kind {
		case serverlog.Startup:
			r.endSessions(!record.CleanStart())
		case serverlog.Disconnected:
			r.endSession(record.Session, vanished)
		case serverlog.Note:
			r.applyNote(record, notes[record])
		default:
			r.sessionOf(record).apply(record, kind)
		}
		if r.err != nil {
			return r.err
		}
	}
	r.enforceBounds()
	if time.Since(r.countsSent) > sendCountsEvery {
		r.sendCounts()
	}
	return r.err
}

// TakeEvents returns the events that are ready to publish, and forgets them.
func (r *Replayer) TakeEvents() []*history.Event {
	events := r.events
	r.events = nil
	return events
}

// TakeTokens returns the tokens of the marks that Apply has passed, and forgets them.
func (r *Replayer) TakeTokens() []string {
	tokens := r.tokens
	r.tokens = nil
	return tokens
}

// loadOutcomes asks about every transaction that matters. Whatever ended before
// one of the records was written has its final outcome by now.
func (r *Replayer) loadOutcomes(records []*serverlog.Record, notes map[*serverlog.Record]*note) (err error) {
	var xids []uint32
	for _, t := range r.Prepared {
		xids = append(xids, t.XID)
	}
	for _, d := range r.Pending {
		xids = append(xids, d.XID)
	}
	for _, s := range r.Sessions {
		if s.Transaction != nil && len(records) > 0 {
			xids = append(xids, s.Transaction.XID)
		}
	}
	for _, record := range records {
		if xids = append(xids, record.XID); notes[record].isDDL() {
			xids = append(xids, notes[record].XID)
		}
	}
	xids = slices.DeleteFunc(lists.Closure(xids, nil), func(xid uint32) bool { return xid == 0 })
	if r.outcomes = nil; len(xids) > 0 {
		// Newest first: should a transaction commit meanwhile, its later DDL
		// must not be seen to commit before its earlier DDL.
		slices.Reverse(xids)
		r.outcomes, err = r.options.Server.Outcomes(r.ctx, xids)
	}
	return err
}

func (r *Replayer) decoded(raw string) string {
	if r.options.Decode == nil {
		return raw
	}
	return r.options.Decode(raw)
}

func (r *Replayer) readNote(record *serverlog.Record) *note {
	var n note
	if err := json.Unmarshal([]byte(r.decoded(record.Detail)), &n); err != nil {
		n = note{Fault: err.Error()}
	}
	if n.Database != 0 && n.Database != r.Identity.DatabaseOID {
		return &note{} // an earlier database of the same name
	}
	return &n
}

func (r *Replayer) applyNote(record *serverlog.Record, n *note) {
	var s *session
	if _, captured := r.Nested[record.User]; captured || r.Sessions[record.Session] != nil {
		s = r.sessionOf(record)
		s.apply(record, serverlog.Note)
	}
	switch {
	case n.Fault != "" && s != nil && s.causeOfNote(0).fillsNewTable():
		slog.Warn("an event trigger of capture failed; the table that the statement made gets a gap", "error", n.Fault)
	case n.Fault != "":
		slog.Warn("an event trigger of capture failed; the next reconciliation will make up for it", "error", n.Fault)
		r.options.Missed("the definitions of one DDL statement were not logged")
	case n.XID != 0:
		r.applyDefinition(record, n, s)
	default:
		r.applyMark(n)
	}
}
