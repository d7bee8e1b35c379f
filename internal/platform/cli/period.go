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
	factor := int64(1)
	if days, inDays := strings.CutSuffix(text, "d"); inDays && strings.Trim(days, "0123456789.") == "" {
		text, factor = days+"h", 24
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || int64(d) > math.MaxInt64/factor {
		return errors.New("expected a duration such as 30d, 12h or 0")
	}
	*p = period(int64(d) * factor)
	return nil
}
