package api

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// The other tests hold each answer against the document. This one holds what is asked.
func TestDocumentDescribesExactlyWhatTheServerTakes(t *testing.T) {
	document := loadDocument(t)
	must(t, document.Validate(t.Context()))
	var documented []string
	for path := range document.Paths.Map() {
		documented = append(documented, strings.TrimPrefix(path, apiPrefix))
	}
	slices.Sort(documented)
	equal(t, "routes", slices.Sorted(maps.Keys(routes)), documented)

	for _, route := range documented {
		t.Run(route, func(t *testing.T) {
			described := document.Paths.Value(apiPrefix + route).Get.Parameters
			// parse gives a sample for each required parameter, except the one named.
			parse := func(name string, values ...any) *parameters {
				p := newParameters("")
				for _, ref := range described {
					if ref.Value.Required && ref.Value.Name != name {
						p.values.Set(ref.Value.Name, fmt.Sprint(append(ref.Value.Schema.Value.Enum, "x")[0]))
					}
				}
				for _, value := range values {
					p.values.Add(name, fmt.Sprint(value))
				}
				routes[route](&server{maxRows: DefaultMaxRows}, p)
				return p
			}
			names := each(described, func(ref *openapi3.ParameterRef) string { return ref.Value.Name })
			equal(t, "parameters", slices.Sorted(slices.Values(parse("").known)), slices.Sorted(slices.Values(names)))

			for _, ref := range described {
				name, schema := ref.Value.Name, ref.Value.Schema.Value
				expect := func(accepted bool, values ...any) {
					t.Helper()
					equal(t, fmt.Sprintf("%s=%v is accepted", name, values), parse(name, values...).check() == nil, accepted)
				}
				expect(!ref.Value.Required)
				for _, value := range schema.Enum {
					expect(true, value)
					expect(false, fmt.Sprint(value, "x"))
				}
				if schema.Min != nil {
					expect(true, int(*schema.Min))
					expect(false, int(*schema.Min)-1)
				}
				if schema.Max != nil {
					expect(true, int(*schema.Max))
					expect(false, int(*schema.Max)+1)
				}
				if schema.MaxItems != nil {
					item := []any{schema.Items.Value.Example}
					expect(true, slices.Repeat(item, int(*schema.MaxItems))...)
					expect(false, slices.Repeat(item, int(*schema.MaxItems)+1)...)
				}
			}
		})
	}
}
