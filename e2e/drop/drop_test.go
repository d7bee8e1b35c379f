package drop_test

import (
	"testing"

	"headwater/internal/testing/droptest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The other versions are in e2e/interop/scan.
func TestTheGateFailsExactlyTheDropsThatBreak(t *testing.T) { droptest.Run(t, 0) }
