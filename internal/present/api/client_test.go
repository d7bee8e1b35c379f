package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A client calls a server, and holds every answer of the API against the
// OpenAPI document that the same server gives out.
type client struct {
	t        *testing.T
	store    *pgstore.Store
	handler  http.Handler
	document *openapi3.T
	token    string
	host     string
}

func newClient(t *testing.T, databaseURL string, options Options) client {
	t.Helper()
	store, err := pgstore.Open(t.Context(), databaseURL)
	must(t, err)
	t.Cleanup(store.Close)
	if options.Guard.Listen == "" {
		options.Guard.Listen = "127.0.0.1:8080"
	}
	return client{t: t, store: store, handler: New(t.Context(), store, options), host: "localhost:8080", document: loadDocument(t)}
}

// loadDocument closes every object schema, so that an undocumented field fails too.
func loadDocument(t *testing.T) *openapi3.T {
	t.Helper()
	served := httptest.NewRecorder()
	serveOpenAPI(served, nil)
	closed := bytes.ReplaceAll(served.Body.Bytes(), []byte(`"type":"object"`), []byte(`"type":"object","additionalProperties":false`))
	document, err := openapi3.NewLoader().LoadFromData(closed)
	must(t, err)
	return document
}

func (c client) do(method, target string, header ...string) *httptest.ResponseRecorder {
	c.t.Helper()
	request := httptest.NewRequestWithContext(c.t.Context(), method, "http://"+c.host+target, nil)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := httptest.NewRecorder()
	c.handler.ServeHTTP(response, request)

	if item := c.document.Paths.Value(request.URL.Path); item != nil {
		options := &openapi3filter.Options{IncludeResponseStatus: true, SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
		input := &openapi3filter.RequestValidationInput{Request: request, Options: options,
			Route: &routers.Route{Spec: c.document, PathItem: item, Operation: item.Get}}
		if response.Code == http.StatusOK {
			must(c.t, openapi3filter.ValidateRequest(c.t.Context(), input))
		}
		must(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Options: options, Status: response.Code, Header: response.Header(),
			Body: io.NopCloser(bytes.NewReader(response.Body.Bytes())),
		}))
	}
	return response
}

// get asks a route of the API, and expects the given status.
func get[T any](c client, route string, status int) T {
	c.t.Helper()
	response := c.do(http.MethodGet, apiPrefix+route)
	if response.Code != status {
		c.t.Fatalf("%s gave %d, want %d: %.400s", route, response.Code, status, response.Body)
	}
	var body T
	must(c.t, json.Unmarshal(response.Body.Bytes(), &body))
	return body
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func each[T any](items []T, describe func(T) string) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, describe(item))
	}
	return lines
}
