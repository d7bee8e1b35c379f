package pipeline

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/history"
	"headwater/lineage"
)

// A Writer stores a batch whole or not at all. It fails with
// lineage.ErrPositionLost, lineage.ErrSchemaTooNew, or a *lineage.RejectError
// for data that it will never take. Any other failure may pass.
type Writer interface {
	Write(ctx context.Context, batch lineage.Batch) error
}

// A Store keeps lineage together with the positions that it was read up to.
type Store interface {
	Writer
	PositionReader
	// Prepare does the part of a write that needs no database, and returns [lineage.Batch.Prepared].
	Prepare(records []lineage.Record) any
	// Migrate makes the schema current, or fails with lineage.ErrSchemaTooNew.
	Migrate(ctx context.Context) error
	// Seek sets a partition's position, if it still is from. A nil from stands
	// for none. Otherwise it fails with lineage.ErrPositionLost.
	Seek(ctx context.Context, from *lineage.Position, to lineage.Position) error
}

// The defaults of a Config.
const (
	DefaultBatchSize        = 4000
	DefaultMaxBytesInFlight = 32 << 20
	DefaultSessionTimeout   = 15 * time.Second
)

// A Config describes a Consumer. Only Kafka and Store are required.
type Config struct {
	Kafka Kafka
	Store Store
	// Topics are created if they are missing.
	Topics []string
	// Group names the consumers that share the partitions.
	Group  string
	Decode history.Options
	// Workers is how many records are decoded at once. The default is one for each CPU.
	Workers int
	// BatchSize is the most records in one transaction. A batch never waits to fill.
	BatchSize int
	// MaxBytesInFlight bounds the records that are read but not yet stored, and
	// separately what is extracted from them.
	MaxBytesInFlight int64
	// SessionTimeout is how long the group waits for a silent member before it
	// gives that member's partitions to others.
	SessionTimeout time.Duration
	// Metrics is nil where none are wanted.
	Metrics prometheus.Registerer
}

func (c Config) withDefaults() (Config, error) {
	switch {
	case c.Store == nil:
		return c, errors.New("the consumer has no store")
	case len(c.Kafka.Brokers) == 0:
		return c, errNoBroker
	case c.Workers < 0 || c.BatchSize < 0 || c.MaxBytesInFlight < 0 || c.SessionTimeout < 0:
		return c, errors.New("a limit of the consumer is negative")
	}
	if len(c.Topics) == 0 {
		c.Topics = []string{DefaultTopic}
	}
	c.Group = cmp.Or(c.Group, DefaultGroup)
	c.Workers = cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	c.BatchSize = cmp.Or(c.BatchSize, DefaultBatchSize)
	c.MaxBytesInFlight = cmp.Or(c.MaxBytesInFlight, DefaultMaxBytesInFlight)
	c.SessionTimeout = cmp.Or(c.SessionTimeout, DefaultSessionTimeout)
	return c, nil
}
