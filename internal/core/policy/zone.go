package policy

import (
	"regexp"
	"strings"
	"time"
)

const utc = "UTC"

// Zone is the account's time zone, in which people are shown times and days. A policy
// that names none has that of its first budget with a period, or else UTC.
func (p *Policy) Zone() *time.Location {
	if p == nil || p.zone == nil {
		return time.UTC
	}
	return p.zone
}

// ianaName keeps out the files, such as localtime, that only some hosts have
// among their zones.
var ianaName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

func (r *reader) zone(n *node) *time.Location {
	name := r.text(n)
	if strings.EqualFold(name, utc) {
		return time.UTC
	}
	if ianaName.MatchString(name) && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	r.fail(n, "%.60q is not a time zone that every host knows; write an IANA name with its capitals, as in Europe/London or America/New_York", name)
	return time.UTC
}
