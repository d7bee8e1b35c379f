package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"headwater/internal/platform/local"
	"headwater/pipeline"
)

// UsualPorts are where people look first.
var UsualPorts = Ports{HTTP: 8080, Postgres: 5432, Broker: 9092}

// Dev runs a lasting stack in options.Dir until ctx ends. The file env appears
// there, whole, once the stack is ready and has stored the feed, and goes when
// it stops. A port that options leave open is the last run's, or else the usual one.
func Dev(ctx context.Context, options Options, feed Feed, out io.Writer) error {
	lock, err := local.LockDir(options.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	envFile, portsFile := filepath.Join(options.Dir, "env"), filepath.Join(options.Dir, "ports.json")
	if err := os.Remove(envFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	options.Ports = options.Ports.or(readPorts(portsFile)).or(UsualPorts)

	err = Run(ctx, options, func(ctx context.Context, s *Stack) error {
		ports, err := json.Marshal(s.Ports)
		env := fmt.Sprintf("HEADWATER_DATABASE_URL=%s\nHEADWATER_BROKERS=%s\nHEADWATER_URL=%s\n", s.DatabaseURL(), s.Broker(), s.URL())
		if s.Topic != pipeline.DefaultTopic {
			env += "HEADWATER_TOPIC=" + s.Topic + "\n"
		}
		if err := errors.Join(err, replaceFile(portsFile, ports)); err != nil {
			return err
		}
		defer func() { _ = os.Remove(envFile) }()
		return feed.run(ctx, s, out, func() error {
			if err := replaceFile(envFile, []byte(env)); err != nil {
				return err
			}
			_, _ = fmt.Fprintf(out, readyMessage, s.URL(), s.Broker(), local.Address(s.Ports.Postgres), shellPath(envFile))
			return nil
		})
	})
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return nil
	}
	return err
}

const readyMessage = `Headwater is ready. Ctrl-C stops it; the data stays.

  Explorer    %s
  Kafka       %s
  PostgreSQL  %s

To point ingest and query at it from another terminal:

  set -a; . %s; set +a

`

func (p Ports) or(other Ports) Ports {
	return Ports{HTTP: cmp.Or(p.HTTP, other.HTTP), Postgres: cmp.Or(p.Postgres, other.Postgres), Broker: cmp.Or(p.Broker, other.Broker)}
}

// readPorts gives no preference where the file is missing or damaged.
func readPorts(path string) (ports Ports) {
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &ports) != nil {
		return Ports{}
	}
	return ports
}

// replaceFile writes a private file that no reader can see half written.
func replaceFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// shellPath returns a word that names path in any shell and folder.
func shellPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if plainPath.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
