//go:build interop

package faults

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"syscall"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

const sessionTimeout = 2 * time.Second

// A cluster is three consumers, with a broker and a database that may be broken.
type cluster struct {
	*stack.Stack
	random    *rand.Rand
	kafka     *testenv.Kafka
	postgres  *pgserver.Postgres
	proxy     *stack.Proxy
	consumers [3]*stack.Consumer
}

func startCluster(t *testing.T, seed uint64) *cluster {
	c := &cluster{
		random: rand.New(rand.NewPCG(seed, 1)),
		kafka:  testenv.StartKafka(t, testenv.KafkaOptions{}), postgres: testenv.Postgres(t, pgserver.PostgresOptions{}),
	}
	c.proxy = stack.StartProxy(t, c.postgres.URL())
	c.Stack = &stack.Stack{T: t, Brokers: c.kafka.Brokers(), Topic: c.kafka.Topic(t, 6), DatabaseURL: c.postgres.URL()}
	for i := range c.consumers {
		c.startConsumer(i)
	}
	for _, consumer := range c.consumers {
		consumer.AwaitStatus("/readyz", http.StatusOK)
	}
	return c
}

func (c *cluster) startConsumer(i int) {
	c.consumers[i] = c.StartConsumer("--database-url", c.proxy.URL, "--session-timeout", sessionTimeout.String(),
		"--batch-size=200", "--gc-interval=10s")
}

// A fault calls load, which starts a burst of records, and breaks something meanwhile.
type fault struct {
	name   string
	inject func(c *cluster, load func())
}

var faults = []fault{
	{"kill a consumer", midBatch(func(c *cluster, i int) {
		c.consumers[i].Kill()
		c.startConsumer(i)
	})},
	{"stop a consumer", midBatch(func(c *cluster, i int) {
		if code := c.consumers[i].Stop(); code != 0 {
			c.T.Errorf("SIGTERM gave exit code %d", code)
		}
		c.startConsumer(i)
	})},
	{"freeze a consumer", midBatch(func(c *cluster, i int) {
		c.consumers[i].Signal(syscall.SIGSTOP)
		time.Sleep(2 * sessionTimeout) // the fault itself: others take its partitions
		c.consumers[i].Signal(syscall.SIGCONT)
	})},
	{"crash PostgreSQL", midBatch(func(c *cluster, _ int) {
		c.postgres.Crash()
		must(c.T, c.postgres.Restart(c.T.Context()))
	})},
	{"kill the broker", midBatch(func(c *cluster, _ int) {
		c.kafka.Kill()
		must(c.T, c.kafka.Restart())
	})},
	{"cut before COMMIT", cutAt(stack.BeforeCommit)},
	{"cut after COMMIT", cutAt(stack.AfterCommit)},
}

// midBatch strikes once some consumer holds records that are not yet stored.
func midBatch(strike func(c *cluster, consumer int)) func(*cluster, func()) {
	return func(c *cluster, load func()) {
		victim, delay := c.random.IntN(len(c.consumers)), time.Duration(c.random.IntN(20))*time.Millisecond
		load()
		// The whole burst may pass between two looks.
		for giveUp := time.Now().Add(5 * time.Second); time.Now().Before(giveUp); victim = (victim + 1) % len(c.consumers) {
			if held, _ := c.consumers[victim].Metric("headwater_queue_depth_records"); held > 0 {
				break
			}
			time.Sleep(2 * time.Millisecond)
		}
		time.Sleep(delay)
		strike(c, victim)
	}
}

func cutAt(cut stack.Cut) func(*cluster, func()) {
	return func(c *cluster, load func()) {
		c.proxy.Arm(cut)
		load()
		testenv.Eventually(c.T, func() error {
			if c.proxy.Armed() {
				return errors.New("no consumer has sent a COMMIT")
			}
			return nil
		})
	}
}

// schedule returns count faults, in rounds that have each kind once.
func (c *cluster) schedule(count int) []fault {
	var planned []fault
	for len(planned) < count {
		for _, i := range c.random.Perm(len(faults)) {
			planned = append(planned, faults[i])
		}
	}
	return planned[:count]
}
