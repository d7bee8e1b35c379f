package pgserver

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
)

// A template is a fresh cluster as one tar file. Being one file, it is replaced
// in one step, and nothing that tidies caches can leave a part of it behind.

// createFromTemplate falls back on initdb wherever the cache cannot be used, and
// then keeps the result for the next time.
func (c *cluster) createFromTemplate(ctx context.Context, data string) error {
	template, err := c.templatePath()
	if err != nil {
		slog.Debug("no place for a template cluster", "error", err)
		return c.create(ctx, data, false)
	}
	if unpack(template, data) == nil {
		return nil
	}
	if err := os.RemoveAll(data); err != nil {
		return err
	}
	if err := c.create(ctx, data, false); err != nil {
		return err
	}
	if err := pack(data, template); err != nil {
		slog.Debug("the template cluster was not kept", "error", err)
	}
	return nil
}

// templatePath gives each installation a folder, in which the file's name changes
// when the server is upgraded.
func (c *cluster) templatePath() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	server, err := os.Stat(filepath.Join(c.installation.BinDir, "postgres"))
	if err != nil {
		return "", err
	}
	installation := sha256.Sum256([]byte(c.installation.BinDir + "\x00" + c.superuser))
	dir := filepath.Join(cache, "headwater", fmt.Sprintf("postgresql-%d-%x", c.installation.Version, installation[:6]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// A template decides what the server runs, so another account's is not trusted.
	if !ours(dir) {
		return "", fmt.Errorf("%s belongs to another account", dir)
	}
	return filepath.Join(dir, fmt.Sprintf("%d-%d.tar", server.ModTime().Unix(), server.Size())), nil
}

// endOfTemplate is the last entry. Without it, a file that was cut short between
// two entries would look whole.
const endOfTemplate = "headwater.end"

func pack(data, template string) error {
	draft, err := os.CreateTemp(filepath.Dir(template), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // it is gone already if all went well
	archive := tar.NewWriter(draft)
	err = errors.Join(
		archive.AddFS(os.DirFS(data)),
		archive.WriteHeader(&tar.Header{Name: endOfTemplate}),
		archive.Close(), draft.Sync(), draft.Close())
	if err != nil {
		return err
	}
	outdated, _ := filepath.Glob(filepath.Join(filepath.Dir(template), "*.tar"))
	for _, path := range outdated {
		_ = os.Remove(path) // another process may have been first
	}
	return os.Rename(draft.Name(), template)
}

func unpack(template, data string) error {
	file, err := os.Open(template)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := os.Mkdir(data, 0o700); err != nil {
		return err
	}
	archive := tar.NewReader(file)
	for {
		entry, err := archive.Next()
		switch {
		case err != nil:
			return err
		case entry.Name == endOfTemplate:
			return nil
		case !filepath.IsLocal(entry.Name):
			return fmt.Errorf("%s holds the path %q", template, entry.Name)
		case entry.Typeflag == tar.TypeDir:
			err = os.Mkdir(filepath.Join(data, entry.Name), 0o700)
		default:
			err = unpackFile(filepath.Join(data, entry.Name), archive)
		}
		if err != nil {
			return err
		}
	}
}

func unpackFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
