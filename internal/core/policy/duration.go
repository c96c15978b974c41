package policy

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

var (
	durationPart = regexp.MustCompile(`([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h|d|w)`)
	durationText = regexp.MustCompile(`^\+?(` + durationPart.String() + `)+$`)
	hoursIn      = map[string]time.Duration{"d": 24, "w": 7 * 24}
)

// ParseDuration reads a positive duration: Go's form, such as "1h30m", with d
// for 24 hours and w for seven days.
func ParseDuration(text string) (time.Duration, error) {
	if length, err := time.ParseDuration(text); err == nil && length > 0 {
		return length, nil
	}
	if !durationText.MatchString(text) {
		return 0, fmt.Errorf("%.50q is not a duration; write a positive number and its unit, as in 30s, 15m, 12h, 7d or 2w", text)
	}
	var total time.Duration
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		number, unit, scale := part[1], part[2], time.Duration(1)
		if hours, long := hoursIn[unit]; long {
			unit, scale = "h", hours
		}
		length, err := time.ParseDuration(number + unit)
		if err != nil || length > (math.MaxInt64-total)/scale {
			return 0, fmt.Errorf("%.50q is too long; give a duration under 290 years", text)
		}
		total += length * scale
	}
	if total == 0 {
		return 0, fmt.Errorf("%.50q is no time at all; give a duration above zero", text)
	}
	return total, nil
}
