// Package kafkaflags gives every command that talks to Kafka the same flags.
package kafkaflags

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/pipeline"
)

// Flags say which cluster and topics to use, and how to log in.
type Flags struct {
	brokers, topics []string
	tls             tlsFlags
	sasl            saslFlags
}

// Add adds the flags to cmd.
func Add(cmd *cobra.Command) *Flags {
	var f Flags
	flags := cmd.Flags()
	flags.StringSliceVar(&f.brokers, "brokers", nil, "Kafka brokers, as `host:port`, with commas between them")
	flags.StringSliceVar(&f.topics, "topic", []string{pipeline.DefaultTopic}, "`name` of the Kafka topic; a consumer may read several")
	f.tls.add(flags)
	f.sasl.add(flags)
	return &f
}

// Given reports whether any broker was named.
func (f *Flags) Given() bool { return len(f.brokers) > 0 }

// Connection checks the flags, reads the files that they name, and returns the cluster.
func (f *Flags) Connection() (kafka pipeline.Kafka, err error) {
	if kafka.Brokers = tidy(f.brokers); len(kafka.Brokers) == 0 {
		return kafka, cli.Usagef("no Kafka broker is named: give --brokers or set HEADWATER_BROKERS")
	}
	for _, broker := range kafka.Brokers {
		// The value is not repeated, since a URL may hold a password.
		if strings.ContainsAny(broker, "/@ ") {
			return kafka, cli.Usagef("--brokers takes host:port addresses with commas between them, not URLs")
		}
	}
	f.tls.enabled = f.tls.enabled || f.sasl.is(awsIAM) // MSK takes it over nothing else
	if kafka.TLS, err = f.tls.config(); err != nil {
		return kafka, err
	}
	kafka.SASL, err = f.sasl.mechanism()
	return kafka, err
}

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// Topics returns the topics, of which there is at least one.
func (f *Flags) Topics() ([]string, error) {
	topics := tidy(f.topics)
	if len(topics) == 0 {
		return nil, cli.Usagef("--topic is empty")
	}
	for _, topic := range topics {
		if !topicName.MatchString(topic) || topic == "." || topic == ".." {
			return nil, cli.Usagef("--topic is %q: expected at most 249 letters, digits, dots, hyphens and underscores", topic)
		}
	}
	return topics, nil
}

// Producer returns a producer for the one topic that is named.
func (f *Flags) Producer() (*pipeline.Producer, error) {
	kafka, err := f.Connection()
	if err != nil {
		return nil, err
	}
	topics, err := f.Topics()
	if err != nil {
		return nil, err
	}
	if len(topics) > 1 {
		return nil, cli.Usagef("--topic names %d topics: this command publishes to one", len(topics))
	}
	return pipeline.NewProducer(kafka, topics[0])
}

// tidy drops spaces around values, empty values and repeats.
func tidy(values []string) []string {
	var kept []string
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" && !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
