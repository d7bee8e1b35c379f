package api

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"

	"headwater/pgstore"
)

// Direct answers the routes without HTTP, for a front end in the same process.
type Direct struct {
	server *server
	tenant string
}

// NewDirect takes the Tenant, Timeout and MaxRows of options.
func NewDirect(ctx context.Context, store *pgstore.Store, options Options) *Direct {
	return &Direct{server: newServer(ctx, store, options), tenant: options.Tenant}
}

// Ask returns the body that a route gives for the parameters. Its caller runs the
// program, so an error holds nothing back.
func (d *Direct) Ask(ctx context.Context, route string, values url.Values) (any, error) {
	p := &parameters{values: values}
	ask := routes[route](d.server, p)
	if err := p.check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, d.server.timeout)
	defer cancel()
	body, err := d.server.put(ctx, d.tenant, ask)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("the database gave no answer within %s: ask for fewer hops, or raise --timeout", d.server.timeout)
	}
	return body, err
}

// A Parameter is one that a route takes.
type Parameter struct {
	Name     string
	Required bool
	// Schema is a JSON Schema, with the parameter's description in it.
	Schema map[string]any
}

// Parameters returns those of a route, as openapi.yaml describes them.
func Parameters(route string) []Parameter {
	document := openAPIDocument()
	described, _ := within(document, "paths", apiPrefix+route, "get")["parameters"].([]any)
	list := make([]Parameter, len(described))
	for i, entry := range described {
		fields, _ := entry.(map[string]any)
		if reference, ok := fields["$ref"].(string); ok {
			fields = within(document, "components", "parameters", path.Base(reference))
		}
		list[i].Name, _ = fields["name"].(string)
		list[i].Required, _ = fields["required"].(bool)
		list[i].Schema = maps.Clone(within(fields, "schema"))
		if description, ok := fields["description"]; ok {
			list[i].Schema["description"] = description
		}
	}
	return list
}

func within(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}
