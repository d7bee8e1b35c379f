package migration

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
)

// maxFiles bounds the files of one call of Read.
const maxFiles = 100_000

// Read returns the way up of the given files and folders, in the order in which
// their tool would run them. The path "-" stands for stdin. The files that were
// named but are no part of the way up come back as skipped.
func Read(paths []string, stdin io.Reader) (scripts []Script, skipped []string, err error) {
	files, skipped, err := list(paths)
	if err != nil {
		return nil, nil, err
	}
	scripts, err = readFiles(files, stdin)
	return scripts, skipped, err
}

// ReadEarlier is Read for the files that build a schema, and never returns nil. A folder of
// migrations may hold the change's own files too. Those are left out, and so is all that
// comes after them.
func ReadEarlier(paths, change []string) ([]Script, error) {
	if slices.Contains(paths, "-") {
		return nil, errors.New("it must be a file or a folder, and not standard input")
	}
	files, _, err := list(paths)
	if err != nil {
		return nil, err
	}
	changeFiles, _, err := list(change)
	if err != nil {
		return nil, err
	}
	isChange := map[string]bool{}
	for _, file := range changeFiles {
		isChange[realPath(file)] = true
	}
	var earlier []string
	reached := false
	for _, file := range files {
		reached = reached || isChange[realPath(file)]
		// Flyway's repeatable files come last, but have run before.
		if !reached || versionOf(file) == afterAllVersions && !isChange[realPath(file)] {
			earlier = append(earlier, file)
		}
	}
	scripts, err := readFiles(earlier, nil)
	return append([]Script{}, scripts...), err
}

func realPath(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	if absolute, err := filepath.Abs(file); err == nil {
		return absolute
	}
	return file
}

func list(paths []string) (files, skipped []string, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-":
			files = append(files, path)
		case err != nil:
			return nil, nil, err
		case info.IsDir():
			within, err := listFolder(path)
			if err != nil {
				return nil, nil, err
			}
			files = append(files, within...)
		case isWayDown(path), toolsRecord.MatchString(filepath.Base(path)):
			skipped = append(skipped, path)
		default:
			files = append(files, path)
		}
	}
	// A shell's pattern and git both put V10 before V9.
	if !slices.ContainsFunc(files, func(file string) bool { return versionOf(file) == "" }) {
		slices.SortStableFunc(files, compareFiles)
	}
	return files, skipped, nil
}

func readFiles(files []string, stdin io.Reader) (scripts []Script, err error) {
	for _, file := range files {
		parsed, err := readFile(file, stdin)
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, parsed...)
	}
	return scripts, nil
}

var (
	// toolsRecord is what stands beside migrations, and so appears in a list of changed files.
	toolsRecord = regexp.MustCompile(`(?i)\.(md|toml|sum|lock|conf)$|^__init__\.py$|^\.git`)
	sqlFile     = regexp.MustCompile(`(?i)\.(p|pg)?sql(\.gz)?$`)
	// programFile is a migration that only its own tool can run.
	programFile = regexp.MustCompile(`(?i)\.(go|py|rb|java|kt|[cm]?js|ts|php|exs|cs|sh|xml|ya?ml|j2|jinja2?|tmpl|erb)$`)

	numbered   = regexp.MustCompile(`^[Vv]?(\d+([._]\d+)*)__|^(\d+([._-]\d+)*)([._-]|$)`)
	repeatable = regexp.MustCompile(`^R__`)
	baseline   = regexp.MustCompile(`^B\d[\d._]*__`)
)

// listFolder leaves out a program that has no version in its name, such as the
// Go file that embeds the folder.
func listFolder(folder string) ([]string, error) {
	var files []string
	// The final separator makes the walk follow a folder that is a link.
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(files) >= maxFiles:
			return fmt.Errorf("%s holds more than %d migrations", folder, maxFiles)
		case entry.IsDir() || isWayDown(path):
		case sqlFile.MatchString(path), programFile.MatchString(path) && numbered.MatchString(entry.Name()):
			files = append(files, path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no migration: expected .sql files", folder)
	}
	// Flyway's baseline repeats the versioned files before it.
	isBaseline := func(file string) bool { return baseline.MatchString(filepath.Base(file)) }
	if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(filepath.Base(file), "V1") }) {
		files = slices.DeleteFunc(files, isBaseline)
	}
	slices.SortFunc(files, compareFiles)
	return files, nil
}

// afterAllVersions is the version of Flyway's repeatable files.
const afterAllVersions = "R"

// versionOf returns the version in a file's name, or in its folder's, as with Prisma.
func versionOf(file string) string {
	name := filepath.Base(file)
	if repeatable.MatchString(name) {
		return afterAllVersions
	}
	if name == "migration.sql" || name == "up.sql" {
		name = filepath.Base(filepath.Dir(file))
	}
	if match := numbered.FindStringSubmatch(name); match != nil {
		return strings.NewReplacer("_", ".", "-", ".").Replace(match[1] + match[3])
	}
	return ""
}

// compareFiles orders by path, but Flyway's files by version in whatever folder they stand.
func compareFiles(a, b string) int {
	return cmp.Or(compareNaturally(sortKey(a), sortKey(b)), compareNaturally(a, b))
}

func sortKey(file string) string {
	if name := filepath.Base(file); strings.Contains(name, "__") && strings.ContainsAny(name[:1], "VR") {
		return versionOf(file)
	}
	return file
}

var numberOrText = regexp.MustCompile(`\d+|\D+`)

// compareNaturally compares runs of digits as numbers of any length, so 10 follows 9.
func compareNaturally(a, b string) int {
	return slices.CompareFunc(numberOrText.FindAllString(a, -1), numberOrText.FindAllString(b, -1), func(x, y string) int {
		if !isNumber(x) || !isNumber(y) {
			return cmp.Compare(x, y)
		}
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}

func isNumber(run string) bool { return run[0] >= '0' && run[0] <= '9' }

func readFile(path string, stdin io.Reader) ([]Script, error) {
	if programFile.MatchString(path) {
		step := Step{File: path, Line: 1, NotSQL: "a " + filepath.Ext(path) + " file"}
		return []Script{{Steps: []Step{step}}}, nil
	}
	input, piped := stdin, path == "-"
	if piped {
		path = "stdin"
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	text, err := sqltext.ReadScript(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A shell hides the failure of a pipe's first command, and an empty change would pass.
	if piped && strings.TrimSpace(text) == "" {
		return nil, errors.New("standard input is empty: did the command that writes the change fail?")
	}
	return Parse(path, text), nil
}
