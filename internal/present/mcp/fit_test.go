package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

type note struct{ Code, Text string }

type result struct {
	Start      string   `json:"start"`
	Uses       []string `json:"uses"`
	Objections []string `json:"objections"`
	Gaps       []string `json:"gaps"`
	Notes      []note   `json:"notes"`
}

func TestALongAnswerFitsAndSaysWhatItLacks(t *testing.T) {
	whole := result{Start: "orders", Objections: []string{"one"}, Gaps: []string{}}
	for i := range 5000 {
		whole.Uses = append(whole.Uses, fmt.Sprint("query ", i))
		whole.Notes = append(whole.Notes, note{"gap", fmt.Sprint("gap ", i)})
	}
	whole.Notes = append(whole.Notes, note{"silent_source", "capture is silent"})
	for _, maxBytes := range []int{1 << 10, 5000, DefaultMaxBytes} {
		data, err := fit(whole, maxBytes)
		var got result
		if err != nil || json.Unmarshal(data, &got) != nil {
			t.Fatalf("%v: %s", err, data)
		}
		if len(data) > maxBytes || len(data) < maxBytes-cutNoteBytes {
			t.Errorf("%d bytes, for a limit of %d", len(data), maxBytes)
		}
		if got.Start != "orders" || got.Uses[0] != "query 0" || len(got.Objections) != 1 || got.Gaps == nil {
			t.Errorf("lost too much: %s", data)
		}
		last := got.Notes[len(got.Notes)-1]
		if got.Notes[1].Code != "silent_source" || !strings.Contains(last.Text, fmt.Sprint(len(got.Uses), " of 5000 uses")) {
			t.Errorf("the notes are %v ... %v", got.Notes[:2], last)
		}
	}
}

func TestAShortAnswerIsLeftAsItIs(t *testing.T) {
	short := result{Uses: []string{"a", "b"}}
	want, _ := json.Marshal(short)
	if got, err := fit(short, len(want)); err != nil || string(got) != string(want) {
		t.Errorf("got %s, %v", got, err)
	}
}
