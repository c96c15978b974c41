package decide

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	maxMachineBytes = 32 << 10
	machineEntry    = 8 // bytes that each argument, link and number counts for, beside its text
)

// takeMachine checks what the caller says of its machine, and hands it to the
// policy. The links of a private argument would tell of its value, so they are dropped.
func (i *Intent) takeMachine(rules *policy.Policy) error {
	m := i.Described
	m.Examined = slices.DeleteFunc(slices.Clone(m.Examined), func(e events.Examined) bool { return rules.Hides(i.Tool, e.Argument) })
	texts, paths := []string{}, slices.DeleteFunc([]string{m.Project, m.Home}, func(path string) bool { return path == "" })
	size := 0
	for _, examined := range m.Examined {
		texts, size = append(texts, examined.Argument), size+machineEntry*len(examined.NoDirectory)
		for link, target := range examined.Links {
			texts, paths = append(texts, target), append(paths, link)
		}
	}
	for _, text := range slices.Concat(texts, paths) {
		if size += machineEntry + len(text); strings.Contains(text, "\x00") {
			return refusal.New(refusal.InvalidRequest, "A path in machine holds a NUL character. Send paths as the system gives them.")
		}
	}
	if slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, "/") }) {
		return refusal.New(refusal.InvalidRequest, "In machine, project, home and the name of each link must be absolute paths that begin with /. Leave out what is not known.")
	}
	if len(m.Examined) == 0 {
		m.Examined = nil
	}
	i.Machine = m
	return checkSize("machine", size, maxMachineBytes)
}

// DescribedAfterEdit keeps what an order says of its machine, but for the arguments
// that an edit changes or moves to another directory. Nobody has followed those.
func DescribedAfterEdit(old *events.Proposed, arguments events.JSON) events.Machine {
	var was, is map[string]events.JSON
	canonical, _ := events.Canonical([]byte(arguments)) // ReadIntent refuses what cannot be read
	_, _ = json.Unmarshal([]byte(old.Intent), &was), json.Unmarshal([]byte(canonical), &is)
	m := old.Machine
	m.Examined = slices.DeleteFunc(slices.Clone(m.Examined), func(e events.Examined) bool {
		return was[e.Argument] != is[e.Argument] || was["_cwd"] != is["_cwd"]
	})
	return m
}

// stands reports whether a repeat leaves an unsent order as it is, rather than
// replace it. A retry in other words keeps the words that a person may have read.
func stands(s *State, earlier *projections.Order, draft *events.Proposed, proposal *preparation) bool {
	if !s.Rules.SameFiles(draft.Tool, earlier.Machine, draft.Machine) || redefined(earlier, draft) {
		return false
	}
	if proposal.Digest == earlier.Digest && proposal.Key == earlier.Key && maps.Equal(proposal.Labels, earlier.Labels) {
		return true
	}
	if draft.Ignored.IsZero() || draft.Ignored.Hash != earlier.Ignored.Hash {
		return false
	}
	_, stale := rejudge(s, earlier)
	return stale == ""
}
