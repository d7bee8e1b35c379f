package binder

import "headwater/internal/pg/catalog"

// Identity and the names below now live in package catalog.
type Identity = catalog.Identity

// These go once capture imports catalog itself.
var (
	Identify     = catalog.Identify
	TablesSQL    = catalog.TablesSQL
	FunctionsSQL = catalog.FunctionsSQL
)
