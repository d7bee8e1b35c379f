package mcp

import (
	"encoding/json"
	"fmt"
	"net/url"

	"headwater/internal/present/api"
)

// inputSchema lets a parameter that may be repeated take one value or a list.
func inputSchema(parameters []api.Parameter) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, p := range parameters {
		properties[p.Name] = p.Schema
		if p.Schema["type"] == "array" {
			either := map[string]any{"anyOf": []any{p.Schema["items"], p.Schema}}
			if description, ok := p.Schema["description"]; ok {
				either["description"] = description
			}
			properties[p.Name] = either
		}
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// parseArguments turns a call's arguments into a route's parameters, which the route then judges.
func parseArguments(given json.RawMessage) (url.Values, error) {
	var arguments map[string]any
	if len(given) > 0 {
		if err := json.Unmarshal(given, &arguments); err != nil {
			return nil, fmt.Errorf("the arguments must be a JSON object: %w", err)
		}
	}
	values := url.Values{}
	for name, argument := range arguments {
		list, isList := argument.([]any)
		if !isList {
			list = []any{argument}
		}
		for _, value := range list {
			switch value := value.(type) {
			case nil:
			case string:
				values.Add(name, value)
			case bool, float64:
				text, _ := json.Marshal(value) // It was read from JSON.
				values.Add(name, string(text))
			default:
				return nil, fmt.Errorf("%s must be a string, a number, true or false, or a list of those", name)
			}
		}
	}
	return values, nil
}
