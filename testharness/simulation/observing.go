package simulation

import (
	"fmt"
	"time"
)

// observing is a policy's observe. Its tool and agent are each a name, or "*".
type observing struct {
	until       time.Time
	tool, agent string
}

func (w *world) drawObserving() observing {
	if !w.oneIn(5) {
		return observing{}
	}
	return observing{
		until: w.now().Add(pick(w, 3*time.Second, 15*time.Second, time.Hour)).Truncate(time.Second),
		tool:  pick(w, "*", "*", pick(w, tools...).name), agent: pick(w, "*", "*", pick(w, agents...)),
	}
}

func (o observing) text() string {
	if o.until.IsZero() {
		return ""
	}
	return fmt.Sprintf("observe: {until: %s, tool: %q, agent: %q}\n", o.until.Format(time.RFC3339), o.tool, o.agent)
}

// observes reports whether an order that was only observed may still go on that.
func (m *model) observes(o *order, at time.Time) bool {
	t := m.terms.observing
	return o.observed && at.Before(t.until) && !t.until.Equal(m.cutShort) && o.tool.name != m.terms.eachTime && !m.mustBeSigned(o) &&
		(t.tool == "*" || t.tool == o.tool.name) && (t.agent == "*" || t.agent == o.agent)
}
