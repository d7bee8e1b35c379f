package dbt

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestASeedsColumnsAreNamedAsDbtWouldNameThem(t *testing.T) {
	for _, c := range []struct {
		file   string
		quoted *bool
		want   []Column
	}{
		{"Code,rate\r\nUSD,1.5\r\n", nil, []Column{{"Code", "text"}, {"rate", "double precision"}}},
		{"Code,rate\rUSD,1.5\r", new(true), []Column{{"Code", "text"}, {"rate", "double precision"}}},
		{"Code, Rate\nUSD, 2\n", new(false), []Column{{"code", "text"}, {"rate", "integer"}}},
	} {
		p := &Project{folder: t.TempDir()}
		if err := os.WriteFile(filepath.Join(p.folder, "rates.csv"), []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		got := p.seedColumns(&Node{Path: "rates.csv", Config: Config{QuoteColumns: c.quoted}})
		if !slices.Equal(got, c.want) {
			t.Errorf("%q gives %v, want %v", c.file, got, c.want)
		}
	}
}
