package capture_test

import (
	"testing"

	"headwater/internal/capture/capturetest"
	"headwater/internal/local"
)

// The interop tier runs the same cases on every version, and through other clients.
func TestCases(t *testing.T) {
	server, store := capturetest.StartServer(t, local.PostgresOptions{}), capturetest.NewStore(t)
	for _, c := range capturetest.Cases(t) {
		if c.Since > server.Version() {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			source := capturetest.Installed(t, server, store)
			c.Run(source, capturetest.Psql)
			source.Expect(c.Expect...)
		})
	}
}
