package trino

// These are the parts of Trino's QueryCompletedEvent that Headwater reads.

// A message is what the Kafka listener sends, or the bare event that the HTTP listener posts.
type message struct {
	event
	Payload *event `json:"eventPayload"`
}

type event struct {
	Metadata struct {
		QueryID       string `json:"queryId"`
		Query         string `json:"query"`
		PreparedQuery string `json:"preparedQuery"`
		UpdateType    string `json:"updateType"`
		State         string `json:"queryState"`
		// Tables are those that the statement reads, also through views. The
		// target of an UPDATE, a DELETE or a MERGE is not among them.
		Tables []tableInfo `json:"tables"`
	} `json:"metadata"`
	Context struct {
		User    string `json:"user"`
		Source  string `json:"source"`
		Catalog string `json:"catalog"`
		Schema  string `json:"schema"`
	} `json:"context"`
	Statistics struct {
		WrittenRows *int64 `json:"writtenRows"`
		ScanRows    *int64 `json:"physicalInputRows"`
	} `json:"statistics"`
	IO *struct {
		// Inputs are what the optimized plan scans, so they lack views and all that was pruned.
		Inputs []input `json:"inputs"`
		Output *output `json:"output"`
	} `json:"ioMetadata"`
	// A time is text, or seconds since 1970.
	CreateTime any `json:"createTime"`
	EndTime    any `json:"endTime"`
}

// A name is a table's, as Trino knows it: whole and in lower case.
type name struct {
	Catalog string `json:"catalog"`
	Schema  string `json:"schema"`
	Table   string `json:"table"`
}

// An ioName is a name as inputs and outputs spell its fields.
type ioName struct {
	Catalog string `json:"catalogName"`
	Schema  string `json:"schema"`
	Table   string `json:"table"`
}

type tableInfo struct {
	name
	Columns []struct {
		Name string `json:"column"`
	} `json:"columns"`
	// Direct is false for a table that only a view, a row filter or a mask reads.
	Direct   *bool  `json:"directlyReferenced"`
	ViewText string `json:"viewText"`
}

type input struct {
	ioName
	// Columns are names in older versions, and objects with a name in newer ones.
	Columns []any `json:"columns"`
}

type output struct {
	ioName
	Columns []outputColumn `json:"columns"`
}

type outputColumn struct {
	Name    string         `json:"columnName"`
	Type    string         `json:"columnType"`
	Sources []sourceColumn `json:"sourceColumns"`
}

type sourceColumn struct {
	name
	Column string `json:"columnName"`
}
