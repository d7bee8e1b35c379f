package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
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

func (m moment) Set(text string) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			*m.value = t
			return nil
		}
	}
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			*m.value = time.Now().UTC().AddDate(0, 0, -int(days))
			return nil
		}
	}
	span, err := time.ParseDuration(text)
	if err != nil || span < 0 {
		return errors.New("expected a span such as 30d or 12h, a date such as 2026-12-01, or an RFC 3339 time")
	}
	*m.value = time.Now().Add(-span)
	return nil
}
