package wire

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomValue is rich in what could mislead: strings that hold brackets, quotes and backslashes.
func randomValue(random *rand.Rand, depth int) any {
	text := func() string {
		var s strings.Builder
		for range random.IntN(20) {
			s.WriteRune([]rune(`{}[]"\|;=ûýabcdefgh`)[random.IntN(19)])
		}
		return s.String()
	}
	list, object := []any{}, map[string]any{}
	for range random.IntN(4) {
		var value any = text()
		if depth > 0 && random.IntN(4) > 0 {
			value = randomValue(random, depth-1)
		}
		list, object[text()] = append(list, value), value
	}
	if random.IntN(2) == 0 {
		return list
	}
	return object
}

func TestANestedValueEndsAtItsOwnBracket(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		value, err := json.Marshal(randomValue(random, 5))
		if err != nil {
			t.Fatal(err)
		}
		before := `{"a":[[`[:random.IntN(8)]
		text := []byte(before + string(value) + `,{"b":[]}]]}        `)
		if got, want := NestedEnd(text, len(before)), len(before)+len(value); got != want {
			t.Fatalf("%s from %d: ends at %d, want %d", text, len(before), got, want)
		}
		if cut := text[:len(before)+1+random.IntN(len(value)-1)]; NestedEnd(cut, len(before)) != len(cut) {
			t.Fatalf("%s from %d: ends early", cut, len(before))
		}
	}
}
