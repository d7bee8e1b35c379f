package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"headwater/internal/platform/cli"
)

// These delete, or choose what is deleted. A retention is not among them: to lose its
// variable would delete more.
var deletingFlags = []string{
	"dead-letters discard --all",
	"forget --blind-spot", "forget --from", "forget --from-namespace", "forget --origin", "forget --retire-source",
	"grant --revoke",
	"tag --remove", "tag --stop",
}

// soundsLikeDeleting finds a new flag that belongs in deletingFlags.
var soundsLikeDeleting = regexp.MustCompile(`^(all|clear|delete|discard|drop|forget|prune|purge|remove|reset|retire|revoke)\b`)

// Each command runs, with nothing to do, while the variable of one of its flags is set.
func TestEveryFlagHasAVariableUnlessItDeletes(t *testing.T) {
	var withoutVariable []string
	forEachFlag(newRootCommand(), nil, func(path []string, flag *pflag.Flag) {
		name := strings.Join(path, " ") + " --" + flag.Name
		if !takesVariable(t, path, flag.Name) {
			withoutVariable = append(withoutVariable, name)
		} else if soundsLikeDeleting.MatchString(flag.Name) {
			t.Errorf("%s has a variable", name)
		}
	})
	if slices.Sort(withoutVariable); !slices.Equal(withoutVariable, deletingFlags) {
		t.Errorf("these have no variable:\n%q\nwant:\n%q", withoutVariable, deletingFlags)
	}
}

func forEachFlag(cmd *cobra.Command, path []string, f func([]string, *pflag.Flag)) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { f(path, flag) })
	for _, child := range cmd.Commands() {
		forEachFlag(child, append(slices.Clone(path), child.Name()), f)
	}
}

// takesVariable reports whether a flag's variable either sets it, or is refused as its value.
func takesVariable(t *testing.T, path []string, name string) (takes bool) {
	t.Run(strings.Join(append(slices.Clone(path), name), "_"), func(t *testing.T) {
		variable := "HEADWATER_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		t.Setenv(variable, "1")
		root := newRootCommand()
		cmd, _, err := root.Find(path)
		if err != nil {
			t.Fatal(err)
		}
		var complaint strings.Builder
		root.SetErr(&complaint)
		cmd.Args, cmd.RunE = cobra.NoArgs, func(*cobra.Command, []string) error { return nil }
		cli.Run(t.Context(), root, path)
		takes = cmd.Flags().Changed(name) || strings.Contains(complaint.String(), variable+" is not a valid")
	})
	return takes
}
