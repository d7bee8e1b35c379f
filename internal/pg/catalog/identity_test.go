package catalog

import "testing"

func TestUnknownVersionsAreRefused(t *testing.T) {
	for version, known := range map[int]bool{14: false, 15: true, 18: true, 19: false} {
		if err := checkVersion(version); (err == nil) != known {
			t.Errorf("%d: %v", version, err)
		}
	}
}
