package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const deletesAnnotation = "headwater_deletes"

// Deletes marks flags that delete, or that choose what is deleted. They have no
// variable, since one that was exported for another command would delete unasked.
func Deletes(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, deletesAnnotation, []string{"true"}); err != nil {
			panic(err) // the program names a flag that it lacks
		}
	}
}

// variableOf is empty for a flag that has none.
func variableOf(flag *pflag.Flag) string {
	if flag.Annotations[deletesAnnotation] != nil || flag.Name == "help" || flag.Name == "version" {
		return ""
	}
	return "HEADWATER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

func documentVariables(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if name := variableOf(flag); name != "" {
			flag.Usage += " [$" + name + "]"
		}
	})
}

// applyVariables sets each flag that the command line left alone from its
// variable. An error never repeats the value, which may be a secret.
func applyVariables(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag)
		if flag.Changed || name == "" {
			return
		}
		if value := os.Getenv(name); value != "" && flags.Set(flag.Name, value) != nil {
			errs = append(errs, fmt.Errorf("%s is not a valid %s", name, flag.Value.Type()))
		}
	})
	return errors.Join(errs...)
}
