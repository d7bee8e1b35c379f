package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A list is a member of an answer that may be cut.
type list struct {
	items []json.RawMessage
	total int
}

func (l *list) bytes() (n int) {
	for _, item := range l.items {
		n += len(item) + len(",")
	}
	return n
}

// cutNoteBytes is the room that is kept for the note that says what was cut.
const cutNoteBytes = 512

// fit returns result as JSON. If that is longer than maxBytes, its lists lose their
// ends, the longest first, and a note says so. A list keeps its first item, so that
// it never passes for empty, and the notes keep the first of each code.
func fit(result any, maxBytes int) (json.RawMessage, error) {
	whole, err := json.Marshal(result)
	if err != nil || len(whole) <= maxBytes {
		return whole, err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(whole, &members); err != nil {
		return nil, err
	}
	lists := map[string]*list{"notes": {}}
	for name, member := range members {
		var items []json.RawMessage
		if json.Unmarshal(member, &items) == nil && len(items) > 0 {
			lists[name] = &list{items: items, total: len(items)}
		}
	}
	shorten(lists, len(whole)+cutNoteBytes-maxBytes)

	note, err := cutNote(lists)
	if note == nil {
		return whole, err
	}
	lists["notes"].items = append(lists["notes"].items, note)
	for name, l := range lists {
		if members[name], err = json.Marshal(l.items); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}

// shorten takes excess bytes out of the lists, or as many as it can.
func shorten(lists map[string]*list, excess int) {
	names := slices.Sorted(maps.Keys(lists))
	sizes, least := map[string]int{}, map[string]int{}
	for _, name := range names {
		sizes[name], least[name] = lists[name].bytes(), 1
	}
	least["notes"] = leadWithEachCode(lists["notes"].items)
	for excess > 0 {
		longest := ""
		for _, name := range names {
			if len(lists[name].items) > least[name] && sizes[name] > sizes[longest] {
				longest = name
			}
		}
		if longest == "" {
			return
		}
		l := lists[longest]
		freed := len(l.items[len(l.items)-1]) + len(",")
		l.items = l.items[:len(l.items)-1]
		sizes[longest] -= freed
		excess -= freed
	}
}

// leadWithEachCode moves the first note of each code to the front, and returns their number.
func leadWithEachCode(notes []json.RawMessage) int {
	var leading, rest []json.RawMessage
	seen := map[string]bool{}
	for _, note := range notes {
		var fields struct{ Code string }
		if json.Unmarshal(note, &fields) == nil && seen[fields.Code] {
			rest = append(rest, note)
			continue
		}
		seen[fields.Code] = true
		leading = append(leading, note)
	}
	copy(notes, slices.Concat(leading, rest))
	return len(leading)
}

// cutNote is nil if no list was cut.
func cutNote(lists map[string]*list) (json.RawMessage, error) {
	var cuts []string
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if l := lists[name]; len(l.items) < l.total {
			cuts = append(cuts, fmt.Sprintf("%d of %d %s", len(l.items), l.total, name))
		}
	}
	if cuts == nil {
		return nil, nil
	}
	return json.Marshal(map[string]string{
		"code": "answer_cut",
		"text": "This answer was cut to fit, and shows " + strings.Join(cuts, ", ") + ". Take nothing for safe because " +
			"it is not listed. Ask about one column or fewer hops, or use the command line for the whole answer.",
	})
}
