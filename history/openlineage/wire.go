package openlineage

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// These are the parts of an event that Headwater reads or writes, as version
// 2-0-2 of the OpenLineage specification spells them.

type event struct {
	EventTime string     `json:"eventTime"`
	EventType string     `json:"eventType,omitzero"`
	Producer  string     `json:"producer"`
	SchemaURL string     `json:"schemaURL"`
	Run       *run       `json:"run,omitzero"`
	Job       *job       `json:"job,omitzero"`
	Inputs    []*dataset `json:"inputs,omitzero"`
	Outputs   []*dataset `json:"outputs,omitzero"`
	Dataset   *dataset   `json:"dataset,omitzero"`
}

type facet struct {
	Producer  string `json:"_producer"`
	SchemaURL string `json:"_schemaURL"`
	Deleted   bool   `json:"_deleted,omitzero"`
}

type identifier struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type run struct {
	ID     string `json:"runId"`
	Facets struct {
		ExtractionError struct {
			FailedTasks float64 `json:"failedTasks"`
		} `json:"extractionError"`
		// A producer's own facets follow no specification, so their values may be of any type.
		Spark struct {
			Properties map[string]any `json:"properties"`
		} `json:"spark_properties"`
		DBT struct {
			FullRefresh any `json:"full_refresh"`
		} `json:"dbt_run"`
		Tags lenient[tagsFacet] `json:"tags"`
	} `json:"facets"`
}

type job struct {
	identifier
	Facets struct {
		SQL struct {
			Query   string `json:"query"`
			Dialect string `json:"dialect,omitzero"`
		} `json:"sql,omitzero"`
		Type struct {
			Processing  string `json:"processingType"`
			Integration string `json:"integration"`
			Kind        string `json:"jobType"`
			Emission    struct {
				ContentMode string `json:"eventContentMode"`
			} `json:"emissionPattern"`
		} `json:"jobType,omitzero"`
		Lineage *jobLineageFacet `json:"lineage,omitzero"`
	} `json:"facets,omitzero"`
}

type dataset struct {
	identifier
	Facets struct {
		Schema        *schemaFacet                `json:"schema,omitzero"`
		Symlinks      *symlinksFacet              `json:"symlinks,omitzero"`
		Type          *typeFacet                  `json:"datasetType,omitzero"`
		Lifecycle     *lifecycleFacet             `json:"lifecycleStateChange,omitzero"`
		ColumnLineage *columnLineageFacet         `json:"columnLineage,omitzero"`
		Lineage       *datasetLineageFacet        `json:"lineage,omitzero"`
		Gaps          *gapsFacet                  `json:"headwater_gaps,omitzero"`
		Documentation lenient[documentationFacet] `json:"documentation,omitzero"`
		Ownership     lenient[ownershipFacet]     `json:"ownership,omitzero"`
		Tags          lenient[tagsFacet]          `json:"tags,omitzero"`
		DBT           dbtModelFacet               `json:"dbt_model,omitzero"`
	} `json:"facets,omitzero"`
	InputFacets struct {
		Statistics statistics `json:"inputStatistics"`
	} `json:"inputFacets,omitzero"`
	OutputFacets struct {
		Statistics statistics `json:"outputStatistics"`
		Subset     *struct{}  `json:"subset"`
		// ColumnLineage does not belong here, but it is where the Python client
		// puts an output's facets that are given without a keyword.
		ColumnLineage *columnLineageFacet `json:"columnLineage"`
	} `json:"outputFacets,omitzero"`
}

type dbtModelFacet struct {
	Config struct {
		Materialized any `json:"materialized"`
		Incremental  struct {
			FullRefresh any `json:"full_refresh"`
		} `json:"incremental"`
	} `json:"config"`
}

type statistics struct {
	// Rows is a float because JSON Schema takes 7.0 for an integer.
	Rows *float64 `json:"rowCount"`
}

type schemaFacet struct {
	facet
	Fields []schemaField `json:"fields"`
}

type schemaField struct {
	Name        string        `json:"name"`
	Type        any           `json:"type,omitzero"`
	Description any           `json:"description,omitzero"`
	Fields      []schemaField `json:"fields,omitzero"`
}

// A lenient facet is passed over where it is not as specified. It says nothing of
// lineage, which a rejection would lose.
type lenient[T any] struct{ value *T }

func (l *lenient[T]) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &l.value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		l.value = nil
	}
	return nil
}

// MarshalJSON writes nothing of it, since no event of ours has such a facet.
func (lenient[T]) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

type documentationFacet struct {
	facet
	Description string `json:"description"`
}

type ownershipFacet struct {
	facet
	Owners []struct {
		Name string `json:"name"`
	} `json:"owners"`
}

type tagsFacet struct {
	facet
	Tags []tag `json:"tags"`
}

type tag struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Source string `json:"source"`
	// Field is the column that it is on, if any.
	Field string `json:"field"`
}

type symlinksFacet struct {
	facet
	Identifiers []struct {
		identifier
		Type string `json:"type"`
	} `json:"identifiers"`
}

type typeFacet struct {
	facet
	Type string `json:"datasetType"`
}

type lifecycleFacet struct {
	facet
	Change   string      `json:"lifecycleStateChange"`
	Previous *identifier `json:"previousIdentifier"`
}

type columnLineageFacet struct {
	facet
	Fields  map[string]outputField `json:"fields"`
	Dataset []input                `json:"dataset,omitzero"`
}

type outputField struct {
	Inputs []input `json:"inputFields"`
	// DeprecatedType is IDENTITY or MASKED.
	DeprecatedType string `json:"transformationType,omitzero"`
}

// An input is a source in either facet. Only the lineage facet gives it a
// type, and lets it go without a field.
type input struct {
	identifier
	Type            string           `json:"type,omitzero"`
	Field           string           `json:"field,omitzero"`
	Transformations []transformation `json:"transformations,omitzero"`
}

type transformation struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype,omitzero"`
	Masking bool   `json:"masking,omitzero"`
}

type jobLineageFacet struct {
	facet
	Entries []lineageEntry `json:"entries"`
}

type lineageEntry struct {
	identifier
	Type string `json:"type"`
	derivation
}

type datasetLineageFacet struct {
	facet
	derivation
}

type derivation struct {
	Inputs []input                 `json:"inputs"`
	Fields map[string]lineageField `json:"fields,omitzero"`
}

type lineageField struct {
	Inputs []input `json:"inputs"`
}

// gapsFacet is Headwater's own, so that an export does not make what is
// unknown look constant.
type gapsFacet struct {
	facet
	Gaps []gap `json:"gaps"`
}

type gap struct {
	Field  string `json:"field,omitzero"`
	Reason string `json:"reason"`
}
