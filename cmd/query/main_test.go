package main

import (
	"testing"

	"headwater/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
