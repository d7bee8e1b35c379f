package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
)

// A choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value *T
	words []string
}

func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, choices ...T) {
	c := choice[T]{value: value}
	for _, word := range choices {
		c.words = append(c.words, string(word))
	}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+c.list())
	// This fails only for a flag that is missing or registered twice.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) Type() string   { return "word" }
func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.words, text) {
		return errors.New("expected " + c.list())
	}
	*c.value = T(text)
	return nil
}

func (c choice[T]) list() string {
	last := len(c.words) - 1
	return strings.Join(c.words[:last], ", ") + " or " + c.words[last]
}

// maxCount leaves room to add one within a SQL integer.
const maxCount = 1_000_000_000

// A count is a flag that takes a whole number from least to maxCount.
type count struct {
	value *int
	least int
}

func (c count) Type() string   { return "number" }
func (c count) String() string { return strconv.Itoa(*c.value) }

func (c count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < c.least || n > maxCount {
		return fmt.Errorf("expected a whole number from %d to %d", c.least, maxCount)
	}
	*c.value = n
	return nil
}

// A moment is a flag that takes a time, a date in UTC, or a span before now.
type moment struct{ value *time.Time }

func (m moment) Type() string { return "time" }

func (m moment) String() string {
	if m.value.IsZero() {
		return ""
	}
	return m.value.Format(time.RFC3339)
}

func (m moment) Set(text string) (err error) {
	*m.value, err = answer.ParseMoment(text)
	return err
}
