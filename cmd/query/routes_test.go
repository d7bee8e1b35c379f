package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"headwater/internal/platform/httpguard"
	"headwater/internal/present/api"
	"headwater/internal/testing/graphtest"
)

// sameQuestions pairs the arguments of each command with the parameters of its route.
var sameQuestions = map[string][][2]string{
	"upstream":   {{"revenue.total --sql", "name=revenue.total&query_text=true"}, {"orders -i", "name=orders&indirect=true"}},
	"downstream": {{"customers.email -d 1", "name=customers.email&distance=1"}, {"settings.value", "name=settings.value"}},
	"path":       {{"orders revenue --all", "from=orders&to=revenue&all=true"}, {"revenue orders", "from=revenue&to=orders"}},
	"impact": {
		{"orders.legacy", "name=orders.legacy"},
		{"orders.cents audit --since 60d --ignore-role app --min-watch 90d",
			"name=orders.cents&name=audit&since=60d&ignore_role=app&min_watch=90d"},
		{"orders.cents --strict --ignore-schema marts", "name=orders.cents&strict=true&ignore_schema=marts"},
	},
	"uses":   {{"orders", "name=orders"}, {"audit --domain routine", "name=audit&domain=routine"}},
	"unused": {{"", ""}, {"orders", "pattern=orders"}},
	"gaps":   {{"", ""}, {"settings --max-age 1ns", "name=settings&max_age=1ns"}},
	"tagged": {{"pii", "tag=pii"}, {"pii settings", "tag=pii&pattern=settings"}},
	"search": {{"e --limit 2 --skip 1", "q=e&limit=2&offset=1"}, {"receipts", "q=receipts"}, {"zebra", "q=zebra"}},
	"status": {{"", ""}},
}

func TestEveryQuestionHasARouteWithTheSameAnswer(t *testing.T) {
	for _, command := range newRootCommand().Commands() {
		notQuestions := []string{"check", "export", "mcp", "serve"}
		if name := command.Name(); sameQuestions[name] == nil && !slices.Contains(notQuestions, name) {
			t.Errorf("the command %s is not held against a route", name)
		}
	}
	store, url := newStore(t)
	for _, scene := range []*graphtest.Scene{graphtest.NewScene("healthy"), graphtest.NewScene("troubled").Troubled()} {
		scene.Store(t, store)
		server := api.New(t.Context(), store, api.Options{Tenant: scene.Tenant, Guard: httpguard.Options{Listen: "127.0.0.1:8080"}})
		var all strings.Builder
		for command, questions := range sameQuestions {
			for _, q := range questions {
				printed := runQuery(t, url, strings.Fields(command+" -f json --tenant "+scene.Tenant+" "+q[0])...)
				served := httptest.NewRecorder()
				server.ServeHTTP(served,
					httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/api/v1/"+command+"?"+q[1], nil))
				if !reflect.DeepEqual(document(t, printed.Stdout), document(t, served.Body.String())) {
					t.Errorf("%s %s prints:\n%sbut its route gives:\n%s", command, q[0], transcript(printed), served.Body)
				}
				all.WriteString(printed.Stdout)
			}
		}
		for _, code := range []string{"gap", "gaps_elsewhere", "silent_source", "dead_letters", "blind_spot"} {
			if noted := strings.Contains(all.String(), `"code": "`+code+`"`); noted != (scene.Tenant == "troubled") {
				t.Errorf("in the %s shop, a note of %s is given: %t", scene.Tenant, code, noted)
			}
		}
		if strings.Contains(all.String(), `"text": ""`) {
			t.Errorf("a note has no words in the %s shop", scene.Tenant)
		}
	}
}

// document reads an answer, less the time at which it was given.
func document(t *testing.T, text string) map[string]any {
	t.Helper()
	var fields map[string]any
	if err := json.Unmarshal([]byte(text), &fields); err != nil || fields["notes"] == nil {
		t.Fatalf("no answer with notes (%v): %s", err, text)
	}
	delete(fields, "now")
	return fields
}
