package main

import "testing"

func TestPythonVersion(t *testing.T) {
	for stamped, want := range map[string]string{
		"v1.2.3":                             "1.2.3",
		"v1.2.3+dirty":                       "1.2.3.dev0+dirty",
		"v1.3.0-RC.1":                        "1.3.0.dev0+rc.1",
		"v0.0.0-20261231102600-0c1a36f0aa11": "0.0.0.dev0+20261231102600.0c1a36f0aa11",
		"(devel)":                            "0.0.0.dev0",
	} {
		if got := pythonVersion(stamped); got != want {
			t.Errorf("%s: got %s, want %s", stamped, got, want)
		}
	}
}
