package service

import (
	"cmp"
	"maps"
	"slices"

	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// maxOffered bounds each list of [Offered].
const maxOffered = 100

// The parts of the list that a [WaitingQuery] can show.
const (
	// ShowToDecide is what waits for a person.
	ShowToDecide = "decide"
	// ShowStuck is the approved orders that are not moving, whether or not a person is asked.
	ShowStuck = "stuck"
)

// WaitingQuery selects a page of what waits. An empty field selects all.
type WaitingQuery struct {
	Page        int
	Show        string
	Agent, Tool string
	// Label is a name and a value, as in customer:cus_42, or the value of any label.
	Label string
}

// Narrowed reports whether it selects by agent, tool or label.
func (q WaitingQuery) Narrowed() bool { return q.Agent+q.Tool+q.Label != "" }

func (q WaitingQuery) matches(u decide.Urgency) bool {
	if u.Terms != nil {
		return cmp.Or(q.Agent, u.Terms.Agent) == u.Terms.Agent && (q.Tool == "" || u.Terms.Tools.Match(q.Tool)) && q.Label == ""
	}
	p := u.Proposal
	if cmp.Or(q.Agent, p.Agent) != p.Agent || cmp.Or(q.Tool, p.Tool) != p.Tool {
		return false
	}
	if q.Label == "" {
		return true
	}
	for name, value := range p.Labels {
		if q.Label == value || q.Label == name+":"+value {
			return true
		}
	}
	return false
}

func (q WaitingQuery) shows(u decide.Urgency) bool {
	return (q.Show != ShowToDecide || u.Waits) && (q.Show != ShowStuck || u.Stuck)
}

func (q WaitingQuery) count(all []decide.Urgency) (shown int) {
	for _, u := range all {
		if q.shows(u) {
			shown++
		}
	}
	return shown
}

// Offered is the commonest values among all that waits, to filter by. Each list is sorted.
type Offered struct{ Agents, Tools, Labels []string }

func offered(all []decide.Urgency) Offered {
	agents, tools, pairs := map[string]int{}, map[string]int{}, map[[2]string]int{}
	for _, u := range all {
		if u.Terms != nil {
			agents[u.Terms.Agent]++
			continue
		}
		agents[u.Proposal.Agent]++
		tools[u.Proposal.Tool]++
		for name, value := range u.Proposal.Labels {
			pairs[[2]string{name, value}]++
		}
	}
	labels := make(map[string]int, len(pairs))
	for pair, count := range pairs {
		labels[pair[0]+":"+pair[1]] = count
	}
	return Offered{commonest(agents), commonest(tools), commonest(labels)}
}

func commonest(counts map[string]int) []string {
	names := slices.Sorted(maps.Keys(counts))
	if len(names) > maxOffered {
		slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
		names = names[:maxOffered]
		slices.Sort(names)
	}
	return names
}
