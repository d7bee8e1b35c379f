package pgtree

import "headwater/lineage"

// Contents say what has flowed into a temporary table, down to lasting
// relations. They never change once built, and the zero Contents are empty.
type Contents struct {
	Sources []ContentSource `json:",omitempty"`
	// A gap's Column is an attnum of the temporary table, or empty.
	Gaps []lineage.Gap `json:",omitempty"`
}

// A ContentSource is one relation that a temporary table was filled from.
// The Target of each of its column edges is an attnum of the temporary table.
type ContentSource struct {
	OID OID `json:",omitempty"`
	lineage.Source
}
