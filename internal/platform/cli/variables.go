package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

func variableOf(flag *pflag.Flag) string {
	return "HEADWATER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

func documentVariables(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Usage += " [$" + variableOf(flag) + "]" })
}

// applyVariables sets each flag that the command line left alone from its
// variable. An error never repeats the value, which may be a secret.
func applyVariables(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		name := variableOf(flag)
		if value := os.Getenv(name); value != "" && flags.Set(flag.Name, value) != nil {
			errs = append(errs, fmt.Errorf("%s is not a valid %s", name, flag.Value.Type()))
		}
	})
	return errors.Join(errs...)
}
