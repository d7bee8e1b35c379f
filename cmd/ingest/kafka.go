package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/platform/kafkaflags"
	"headwater/pipeline"
)

type kafkaOptions struct{ *kafkaflags.Flags }

func kafkaFlags(cmd *cobra.Command) kafkaOptions { return kafkaOptions{kafkaflags.Add(cmd)} }

func (k kafkaOptions) producer() (*pipeline.Producer, error) { return k.Producer() }
