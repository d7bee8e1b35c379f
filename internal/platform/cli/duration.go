package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const day = 24 * time.Hour

type period time.Duration

// Period is a flag for a duration that is not negative, and may be given in days.
func Period(d *time.Duration) pflag.Value { return (*period)(d) }

func (p *period) Type() string { return "duration" }

func (p *period) String() string {
	d := time.Duration(*p)
	switch {
	case d == 0:
		return "0"
	case d%day == 0:
		return strconv.Itoa(int(d/day)) + "d"
	}
	return d.String()
}

func (p *period) Set(text string) error {
	d, err := ParseDuration(text)
	if err == nil {
		*p = period(d)
	}
	return err
}

// ParseDuration reads a duration that is not negative, as Go writes one, with
// or without days before it: 30d, 1.5d, 1d12h, 90s or 0.
func ParseDuration(text string) (time.Duration, error) {
	invalid := errors.New("expected a duration such as 30d, 12h or 0")
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	daysAsHours, err := time.ParseDuration(days + "h")
	if err != nil || strings.Trim(days, "0123456789.") != "" {
		return 0, invalid
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 || daysAsHours > (math.MaxInt64-d)/24 {
		return 0, invalid
	}
	return 24*daysAsHours + d, nil
}

// acceptDays makes each duration flag read its value with ParseDuration, so that
// no command can have one that does not.
func acceptDays(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, done := flag.Value.(inDays); done || flag.Value.Type() != "duration" {
			return
		}
		flag.Value = inDays{flag.Value}
		if d, err := ParseDuration(flag.DefValue); err == nil {
			flag.DefValue = Period(&d).String()
		}
	})
}

type inDays struct{ pflag.Value }

func (v inDays) Set(text string) error {
	d, err := ParseDuration(text)
	if err != nil {
		return err
	}
	return v.Value.Set(d.String())
}
