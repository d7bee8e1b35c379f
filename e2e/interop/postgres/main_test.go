//go:build interop

// Package postgres_test runs capture against every supported PostgreSQL, real
// clients, and real faults.
package postgres_test

import (
	"log/slog"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelError)
	testenv.Main(m)
}
