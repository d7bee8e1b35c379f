package replay

import (
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

// State is all that must survive a restart. Its JSON is part of the state
// folder's format.
type State struct {
	Identity catalog.Identity
	// Clock is the time of the last record, in microseconds. It is moved on
	// where the log's would repeat or go back, so log order is event order.
	Clock     int64
	Tables    map[pgtree.OID]*Table
	Functions map[pgtree.OID]*Function
	IDs       catalog.IDs
	Usage     map[pgtree.OID]*usage
	Sessions  map[string]*session
	// Pending is DDL whose transaction is in progress, in log order.
	Pending []*definition `json:",omitempty"`
	// Prepared are the two-phase transactions that await their second phase.
	Prepared []*transaction `json:",omitempty"`
	// Unannounced are names of tables that were made without an event trigger firing.
	Unannounced []string `json:",omitempty"`
}

// NewState returns the state before any record.
func NewState(identity catalog.Identity) *State {
	return &State{
		Identity: identity, Tables: map[pgtree.OID]*Table{}, Functions: map[pgtree.OID]*Function{},
		Usage: map[pgtree.OID]*usage{}, Sessions: map[string]*session{},
	}
}
