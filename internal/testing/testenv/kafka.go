package testenv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"headwater/internal/dev/broker"
	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
)

// KafkaOptions configures StartKafka.
type KafkaOptions struct {
	// Secure adds the listeners of Kafka.Security.
	Secure bool
	// Properties are added to server.properties, and override ours.
	Properties map[string]string
}

// Kafka is Apache Kafka on loopback: one process, both broker and KRaft controller.
type Kafka struct {
	// Security is filled in for a secure broker.
	Security KafkaSecurity

	tool    string
	scratch *pgserver.Scratch
	address string

	mu     sync.Mutex
	server *local.Process // nil while down
}

// StartKafka starts Apache Kafka for this test alone, to configure, kill or restart.
func StartKafka(t testing.TB, options KafkaOptions) *Kafka {
	t.Helper()
	k, err := startKafka(options)
	must(t, err)
	cleanUp(t, k.remove)
	return k
}

func startKafka(options KafkaOptions) (*Kafka, error) {
	tool, err := install("kafka")
	if err != nil {
		return nil, err
	}
	scratch, err := pgserver.NewScratch()
	if err != nil {
		return nil, err
	}
	k := &Kafka{tool: tool, scratch: scratch}
	if err = k.format(options); err == nil {
		err = k.start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start Apache Kafka: %w", err), k.remove())
	}
	return k, nil
}

func (k *Kafka) path(name string) string { return filepath.Join(k.scratch.Dir, name) }

func (k *Kafka) format(options KafkaOptions) error {
	properties := map[string]string{
		"process.roles":                            "broker,controller",
		"node.id":                                  "1",
		"controller.listener.names":                "CONTROLLER",
		"inter.broker.listener.name":               "PLAINTEXT",
		"log.dirs":                                 k.path("data"),
		"message.max.bytes":                        strconv.Itoa(broker.MaxBatchBytes),
		"group.initial.rebalance.delay.ms":         "0",
		"group.min.session.timeout.ms":             "1000",
		"offsets.topic.num.partitions":             "1",
		"offsets.topic.replication.factor":         "1",
		"transaction.state.log.num.partitions":     "1",
		"transaction.state.log.replication.factor": "1",
		"transaction.state.log.min.isr":            "1",
		"log.cleaner.dedupe.buffer.size":           "2097152",
		// Tests give records old timestamps.
		"log.retention.ms": "-1",
		// A restarted broker waits until the session of its former self has ended.
		"broker.heartbeat.interval.ms": "250",
		"broker.session.timeout.ms":    "4000",
	}
	var controller string
	listeners := []listener{{"PLAINTEXT", "PLAINTEXT", &k.address}, {"CONTROLLER", "PLAINTEXT", &controller}}
	arguments := []string{"format", "--cluster-id", "aGVhZHdhdGVyLXRlc3RzIQ", "--config", k.path("server.properties")}
	if options.Secure {
		if err := k.Security.prepare(k.scratch.Dir, properties); err != nil {
			return err
		}
		listeners = append(listeners, k.Security.listeners()...)
		arguments = append(arguments, k.Security.scramArguments()...)
	}
	if err := choosePorts(listeners, properties); err != nil {
		return err
	}
	properties["controller.quorum.voters"] = "1@" + controller
	maps.Copy(properties, options.Properties)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", name, properties[name])
	}
	if err := os.WriteFile(k.path("server.properties"), []byte(text.String()), 0o600); err != nil {
		return err
	}
	return runQuietly(k.java("kafka.tools.StorageTool", arguments...))
}

type listener struct {
	name, protocol string
	address        *string
}

func choosePorts(listeners []listener, properties map[string]string) error {
	var addresses, protocols []string
	for _, l := range listeners {
		held, err := local.Listen(0) // held until all are chosen, so that no two are equal
		if err != nil {
			return err
		}
		defer func() { _ = held.Close() }()
		*l.address = held.Addr().String()
		addresses = append(addresses, l.name+"://"+*l.address)
		protocols = append(protocols, l.name+":"+l.protocol)
	}
	properties["listeners"] = strings.Join(addresses, ",")
	properties["listener.security.protocol.map"] = strings.Join(protocols, ",")
	return nil
}

// java favours a quick start over peak speed.
func (k *Kafka) java(class string, arguments ...string) *exec.Cmd {
	return exec.Command(filepath.Join(k.tool, "bin", "java"), append([]string{
		"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=" + k.scratch.Dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(k.tool, "lib", "*"), class,
	}, arguments...)...)
}

func (k *Kafka) start() error {
	output, err := os.Create(k.path("output"))
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	cmd := k.java("kafka.Kafka", k.path("server.properties"))
	cmd.Stdout, cmd.Stderr = output, output
	if k.server, err = local.StartProcess(cmd, syscall.SIGKILL); err != nil {
		return err
	}
	var ended error
	err = eventually(func() error {
		select {
		case <-k.server.Done():
			ended = errors.New("the broker ended")
			return nil
		default:
			return k.ping()
		}
	})
	if err := errors.Join(err, ended); err != nil {
		said, _ := os.ReadFile(output.Name())
		return fmt.Errorf("%w:\n%s", err, said[max(0, len(said)-4000):])
	}
	return nil
}

func (k *Kafka) ping() error {
	conn, err := net.Dial("tcp", k.address)
	if err != nil {
		return err
	}
	_ = conn.Close()
	return administer(k.Brokers(), func(ctx context.Context, admin *kadm.Client) error {
		brokers, err := admin.ListBrokers(ctx)
		if err == nil && len(brokers) == 0 {
			return errors.New("the broker is fenced")
		}
		return err
	})
}

// Brokers returns the address of the listener that has neither TLS nor SASL.
func (k *Kafka) Brokers() []string { return []string{k.address} }

// Topic creates a topic with a unique name.
func (k *Kafka) Topic(t testing.TB, partitions int) string {
	t.Helper()
	return createTopic(t, k.Brokers(), partitions)
}

// Kill ends the broker with SIGKILL.
func (k *Kafka) Kill() { k.end(syscall.SIGKILL) }

// Stop shuts the broker down in order.
func (k *Kafka) Stop() { k.end(syscall.SIGTERM) }

func (k *Kafka) end(signal os.Signal) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.server != nil {
		_ = k.server.End(signal) // the JVM never exits with 0 on a signal
		k.server = nil
	}
}

// Restart starts the broker again with the same ports and data, stopping it
// first if it is running, and returns once it answers.
func (k *Kafka) Restart() error {
	k.Stop()
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.start()
}

func (k *Kafka) remove() error {
	k.Kill()
	return k.scratch.Remove()
}
