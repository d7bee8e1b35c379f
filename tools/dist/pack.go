package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// archive packs the programs and the README into a tar file, with no folder around them.
func (r *release) archive() (file, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, f := range append(slices.Clone(r.programs), file{name: "README.md", data: r.readme}) {
		header := &tar.Header{Name: f.name, Size: int64(len(f.data)), Mode: int64(f.mode()), ModTime: r.time}
		if err := archive.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return file{}, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	name := fmt.Sprintf("headwater_%s_%s.tar.gz", r.version, strings.ReplaceAll(r.platform, "/", "_"))
	return file{name: name, data: packed.Bytes()}, err
}

const wheelMetadata = `Metadata-Version: 2.1
Name: headwater
Version: %s
Summary: Says what a change to a PostgreSQL schema will break, and where a column came from
Description-Content-Type: text/markdown

%s`

// wheel packs the programs as a wheel's scripts, which pip puts on the PATH of its
// environment as they are. It holds no Python.
func (r *release) wheel() (file, error) {
	name, tags := "headwater-"+r.version, wheelTags[r.platform]
	var files []file
	for _, program := range r.programs {
		program.name = name + ".data/scripts/" + program.name
		files = append(files, program)
	}
	format := "Wheel-Version: 1.0\nGenerator: headwater\nRoot-Is-Purelib: false\n"
	for _, tag := range tags {
		format += "Tag: py3-none-" + tag + "\n"
	}
	files = append(files,
		file{name: name + ".dist-info/METADATA", data: fmt.Appendf(nil, wheelMetadata, r.version, r.readme)},
		file{name: name + ".dist-info/WHEEL", data: []byte(format)})
	files = append(files, record(name+".dist-info/RECORD", files))

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: r.time}
		header.SetMode(f.mode())
		w, err := archive.CreateHeader(header)
		if err != nil {
			return file{}, err
		}
		if _, err := w.Write(f.data); err != nil {
			return file{}, err
		}
	}
	err := archive.Close()
	return file{name: name + "-py3-none-" + strings.Join(tags, ".") + ".whl", data: packed.Bytes()}, err
}

// record lists a wheel's files with their digests, and itself without one.
func record(name string, files []file) file {
	var list []byte
	for _, f := range files {
		digest := sha256.Sum256(f.data)
		list = fmt.Appendf(list, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(digest[:]), len(f.data))
	}
	return file{name: name, data: fmt.Appendf(list, "%s,,\n", name)}
}
