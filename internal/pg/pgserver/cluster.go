package pgserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"headwater/internal/platform/local"
)

const (
	dataFolder   = "data"
	outputFile   = "server.log"
	passwordFile = "headwater.password" // inside the data folder, so a base backup carries it
	settingsFile = "headwater.conf"
)

// A cluster is a server's files, and the means to run programs on them.
type cluster struct {
	dir          string
	installation Installation
	binDir       string              // the installation's, or a mirror's
	account      *syscall.Credential // nil for our own
	superuser    string
	password     string
	stopSignal   syscall.Signal
	scratch      *Scratch
	lock         *os.File
}

func openCluster(ctx context.Context, options PostgresOptions) (*cluster, error) {
	scratch, err := NewScratch()
	if err != nil {
		return nil, err
	}
	c := &cluster{scratch: scratch, account: serverAccount(), superuser: cmp.Or(options.Superuser, defaultSuperuser)}
	if err := c.prepare(ctx, options); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *cluster) prepare(ctx context.Context, options PostgresOptions) (err error) {
	settings := map[string]string{}
	c.stopSignal = syscall.SIGINT
	if options.Dir == "" {
		// Nothing here is kept, so neither a flush nor a last checkpoint is worth its time.
		options.Dir, settings["fsync"], c.stopSignal = c.scratch.Dir, "off", syscall.SIGQUIT
	}
	maps.Copy(settings, options.Settings)
	if c.dir, err = filepath.Abs(options.Dir); err != nil {
		return err
	}
	if c.lock, err = local.LockDir(c.dir); err != nil {
		return err
	}
	data := filepath.Join(c.dir, dataFolder)
	existing, err := clusterVersion(data)
	if err != nil {
		return err
	}
	if err := c.findPrograms(ctx, existing, options.Version); err != nil {
		return err
	}
	switch {
	case existing != 0:
	case options.FromTemplate:
		err = c.createFromTemplate(ctx, data)
	default:
		err = c.create(ctx, data, settings["fsync"] != "off")
	}
	if err != nil {
		return err
	}
	password, err := os.ReadFile(filepath.Join(data, passwordFile))
	if err != nil {
		return fmt.Errorf("%s is not a cluster that Headwater made: %w", data, err)
	}
	c.password = string(password)
	return errors.Join(handOver(data, c.account), c.writeFile(data, settingsFile, formatSettings(settings)))
}

// clusterVersion returns 0 where there is no cluster yet.
func clusterVersion(data string) (int, error) {
	text, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("read the version of %s: %w", data, err)
	}
	return version, nil
}

func (c *cluster) findPrograms(ctx context.Context, existing, wanted int) (err error) {
	if existing != 0 {
		if wanted != 0 && wanted != existing {
			return fmt.Errorf("%s holds a cluster of version %d, not %d", c.dir, existing, wanted)
		}
		wanted = existing
	}
	if c.installation, err = findOrFetch(ctx, wanted); err != nil {
		return err
	}
	c.binDir = c.installation.BinDir
	if c.account == nil || reachable(filepath.Join(c.binDir, "postgres")) {
		return nil
	}
	copied := filepath.Join(c.scratch.Dir, "pg")
	c.binDir = filepath.Join(copied, "bin")
	return mirror(filepath.Dir(c.installation.BinDir), copied)
}

// create builds the cluster aside and moves it into place, so that a kill
// leaves a whole cluster or none.
func (c *cluster) create(ctx context.Context, data string, durable bool) error {
	draft := data + ".new"
	if interrupted, err := local.AwaitLock(ctx, draft); err == nil {
		if err := errors.Join(os.RemoveAll(draft), interrupted.Close()); err != nil {
			return err
		}
	}
	password := rand.Text()
	err := errors.Join(os.Mkdir(draft, 0o700), handOver(draft, c.account), c.writeFile(c.scratch.Dir, passwordFile, password))
	if err != nil {
		return err
	}
	args := []string{
		"--username", c.superuser, "--auth", "scram-sha-256", "--pwfile", filepath.Join(c.scratch.Dir, passwordFile),
		"--encoding", "UTF8", "--locale", "C", "--no-instructions",
	}
	if !durable {
		args = append(args, "--no-sync")
	}
	initdb, err := c.run(ctx, draft, "initdb", args...)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { initdb.Signal(syscall.SIGINT) })()
	if err := initdb.Wait(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("initdb: %w:\n%s", err, c.lastOutput()))
	}
	config, err := os.ReadFile(filepath.Join(draft, "postgresql.conf"))
	if err == nil {
		err = errors.Join(
			c.writeFile(draft, "postgresql.conf", fmt.Sprintf("%sinclude_if_exists '%s'\n", config, settingsFile)),
			c.writeFile(draft, passwordFile, password))
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, data)
}

// run starts one of PostgreSQL's programs on a data folder. The program and its
// children inherit a lock on the folder, so a start that follows a kill -9 waits
// here until the previous server has gone.
func (c *cluster) run(ctx context.Context, data, program string, args ...string) (*local.Process, error) {
	folder, err := local.AwaitLock(ctx, data)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	if c.account != nil && !reachable(c.dir) {
		if runtime.GOOS != "linux" {
			return nil, fmt.Errorf("PostgreSQL cannot run as root, and other accounts cannot reach %s: run this as an ordinary user", c.dir)
		}
		// The inherited descriptor leads to this one folder, and leaves those above it private.
		data = "/proc/self/fd/3"
	}
	output, err := os.OpenFile(filepath.Join(c.dir, outputFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	cmd := exec.Command(filepath.Join(c.binDir, program), append([]string{"-D", data}, args...)...)
	cmd.Dir = "/"
	// The user's PG* variables are meant for their own servers.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") }), "LC_ALL=C", "TZ=UTC")
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{folder, c.scratch.hold}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.account}
	return local.StartProcess(cmd, c.stopSignal)
}

// writeFile writes a file that only the server's account can read. It follows
// no link out of dir, since that account may have planted one.
func (c *cluster) writeFile(dir, name, content string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	err = root.WriteFile(name, []byte(content), 0o600)
	if err == nil && c.account != nil {
		err = root.Lchown(name, int(c.account.Uid), int(c.account.Gid))
	}
	return errors.Join(err, root.Close())
}

func formatSettings(settings map[string]string) string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`)
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&b, "%s = '%s'\n", name, escape.Replace(settings[name]))
	}
	return b.String()
}

// lastOutput returns the end of what the programs printed, to explain a failure.
func (c *cluster) lastOutput() string {
	const limit = 2000
	file, err := os.Open(filepath.Join(c.dir, outputFile))
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-limit, io.SeekEnd) // a shorter file is read whole
	text, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimSpace(string(text))
}

func (c *cluster) close() (err error) {
	if c.lock != nil {
		err = c.lock.Close()
	}
	return errors.Join(err, c.scratch.Remove())
}
