package cli

import (
	"testing"
	"time"
)

func TestPeriod(t *testing.T) {
	for text, want := range map[string]string{
		"30d": "30d", "1.5d": "36h0m0s", "720h": "30d", "90s": "1m30s", "0": "0", "0d": "0", "1d12h": "36h0m0s",
		"d": "", "-1h": "", "-1d": "", "30": "", "1h1d": "", "999999d": "", "": "", "1d-1h": "",
	} {
		flag := Period(new(time.Duration))
		if err := flag.Set(text); (err != nil) != (want == "") || err == nil && flag.String() != want {
			t.Errorf("%q gave %s and %v, want %q", text, flag, err, want)
		}
	}
}
