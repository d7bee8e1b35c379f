package openlineage

import "headwater/lineage"

// A report is what one event says, checked and cut down to what lineage needs,
// or what several events say together. As JSON it is the payload of a stored
// run piece, so its field names must not change.
//
// It holds no time, and a counter only once the run has ended: the endless
// RUNNING events of a streaming job are then equal, and stored once.
type report struct {
	State       state         `json:"s"`
	Job         string        `json:"j,omitzero"`
	Continuous  bool          `json:"c,omitzero"`
	SQL         string        `json:"q,omitzero"`
	Incomplete  bool          `json:"x,omitzero"`
	WrittenRows *int64        `json:"w,omitzero"`
	ScanRows    *int64        `json:"r,omitzero"`
	Datasets    []datasetInfo `json:"d,omitzero"`
	// Explicit says that there is a lineage facet, so that inputs and outputs
	// imply no edge. Retracted says that the event deleted that facet.
	Explicit  bool `json:"e,omitzero"`
	Retracted bool `json:"n,omitzero"`

	Producer producerName `json:"p,omitzero"`
	// Partitions says that an OVERWRITE may concern only some partitions.
	Partitions bool `json:"a,omitzero"`
	// Seeds says that the job loads a file of a dbt project, and so has no input.
	Seeds bool `json:"b,omitzero"`

	index map[identifier]int
	// ran is set for a whole run, and hasStart if its START event is among the pieces.
	ran, hasStart bool
	// named are the tables that the SQL reads and the events do not list.
	named []string
}

// A state orders the events of a run that have the same time.
type state int

const (
	started state = iota + 1
	running
	completed
	failed
	other
)

// A datasetInfo has a nil facet where the report does not give it, and an
// empty one where the report deletes it.
type datasetInfo struct {
	Namespace string     `json:"s"`
	Name      string     `json:"n"`
	Input     bool       `json:"i,omitzero"`
	Output    bool       `json:"o,omitzero"`
	Schema    *[]string  `json:"c,omitzero"`
	View      *bool      `json:"v,omitzero"`
	Lifecycle *lifecycle `json:"l,omitzero"`
	Gaps      *[]gap     `json:"g,omitzero"`
	Symlinks  *symlinks  `json:"y,omitzero"`
	// Partial says that only some partitions or rows of the output were touched.
	Partial bool `json:"p,omitzero"`
	// Mapped is the column lineage facet, and Declared the lineage facet.
	Mapped   *[]link `json:"m,omitzero"`
	Declared *[]link `json:"d,omitzero"`
	// Planned says that Mapped came from an engine's plan, where its flows do not show that.
	Planned bool `json:"b,omitzero"`
	// Rebuilt and Ephemeral say how dbt materializes a model.
	Rebuilt   bool `json:"r,omitzero"`
	Ephemeral bool `json:"e,omitzero"`
}

func (d *datasetInfo) identifier() identifier { return identifier{d.Namespace, d.Name} }

type lifecycle struct {
	Change   string     `json:"c,omitzero"`
	Previous identifier `json:"p,omitzero"`
}

// A link is one source of a dataset, or of its column To.
type link struct {
	// Dataset is an index into the report's datasets. It is noDataset for a
	// column that has no source, or whose source is the job called From.
	Dataset int    `json:"d,omitzero"`
	From    string `json:"s,omitzero"`
	To      string `json:"t,omitzero"`
	// Flow is empty where a whole dataset is named with no transformation.
	Flow lineage.Flow `json:"f,omitzero"`
}

const noDataset = -1

// find returns the index of a dataset, which it adds if it is new.
func (r *report) find(id identifier) int {
	i, known := r.index[id]
	if !known {
		if r.index == nil {
			r.index = map[identifier]int{}
		}
		i = len(r.Datasets)
		r.index[id] = i
		r.Datasets = append(r.Datasets, datasetInfo{Namespace: id.Namespace, Name: id.Name})
	}
	return i
}

// change returns what became of the whole dataset. To replace a part of it is
// to write to it, and to drop or rename a part gives no more than TRUNCATE does.
func (d *datasetInfo) change() string {
	switch change := valueOf(d.Lifecycle).Change; {
	case d.Partial && change == "OVERWRITE":
		return ""
	case d.Partial && (change == "DROP" || change == "RENAME"):
		return "TRUNCATE"
	default:
		return change
	}
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}
