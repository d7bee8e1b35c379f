package replay

import (
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/querycount"
	"headwater/internal/source/capture/refills"
	"headwater/internal/source/capture/worktables"
)

// State is all that must survive a restart. Its JSON is part of the state
// folder's format.
type State struct {
	Identity catalog.Identity
	// Clock is the time of the last record, in microseconds. It is moved on
	// where the log's would repeat or go back, so log order is event order.
	Clock      int64
	Tables     map[pgtree.OID]*Table
	Functions  map[pgtree.OID]*Function
	IDs        catalog.IDs
	Histories  refills.Tables `json:"Usage"`
	WorkTables worktables.Tracker
	Sessions   map[string]*session
	// Pending is DDL whose transaction is in progress, in log order.
	Pending []*definition `json:",omitempty"`
	// Prepared are the two-phase transactions that await their second phase.
	Prepared []*transaction `json:",omitempty"`
	// Unannounced are names of tables that a query filled without an event trigger
	// saying so. FilledFrom has the names of the tables that each query read.
	Unannounced []string            `json:",omitempty"`
	FilledFrom  map[string][]string `json:",omitempty"`

	DDL querycount.DDL `json:",omitempty"`
	querycount.Counts
}

// NewState returns the state before any record.
func NewState(identity catalog.Identity) *State {
	return &State{
		Identity: identity, Tables: map[pgtree.OID]*Table{}, Functions: map[pgtree.OID]*Function{},
		Histories: refills.Tables{}, Sessions: map[string]*session{},
	}
}
