package decide_test

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

var accountVerbs = map[string]verb{
	"advance":      advance, // DURATION
	"at":           at,      // TIME, in RFC 3339
	"restart":      restart, // [max_open=]
	"trim":         trim,
	"policy":       editPolicy,                    // PATH=YAML... [raise=yes] [if_match=] [by=]
	"token":        issueToken,                    // SECRET ROLE [name=] [ttl=] [replaces=] [identity=] [by=]
	"recover":      recoverToken,                  // NAME ROLE
	"revoke-token": revokeToken,                   // SECRET, or name= [by=]
	"put":          onRecord(decide.PutRecord),    // NAME JSON [kind=] [if_match=] [by=]
	"patch":        onRecord(decide.PatchRecord),  // as put
	"delete":       onRecord(decide.DeleteRecord), // as put, with no JSON
	"pause":        asOperator(decide.Pause),      // [by=]
	"resume":       asOperator(decide.Resume),     // [by=]
	"lease":        lease,                         // WORK WORKER [ttl=] [generation=] [by=]
	"cancel":       cancel,                        // WORK [agent=] [worker=] [generation=] [by=]
	"cancel-only":  cancelWithoutRevoking,         // WORK
}

func advance(w *world, s step) (string, error) {
	duration, err := time.ParseDuration(s.word(0))
	w.state.Now, w.committed = w.state.Now.Add(duration), nil
	return "", err
}

func at(w *world, s step) (string, error) {
	moment, err := time.Parse(time.RFC3339Nano, s.word(0))
	w.state.Now, w.committed = moment.UTC(), nil
	return "", err
}

// restart goes on with the state that was read from the log.
func restart(w *world, s step) (string, error) {
	w.state.Account, w.replayed, w.state.Rules = w.replayed, w.state.Account, nil
	if limit := s.number("max_open"); limit > 0 {
		w.state.MaxOpen = int(limit)
	}
	return "", w.state.Compile()
}

// trim cuts every closed order down, as a long-running server does.
func trim(w *world, _ step) (string, error) {
	w.state.Trim(0)
	w.replayed.Trim(0)
	return "", nil
}

// editPolicy changes the installed policy at dotted paths. An empty value removes.
// With stored=yes it is put in the log unchecked, as an earlier release would have.
func editPolicy(w *world, s step) (string, error) {
	by, change := s.by("root"), decide.PolicyChange{Raise: s.text("raise", "") == "yes", IfMatch: s.ifMatch()}
	stored := s.text("stored", "") == "yes"
	var tree map[string]any
	w.must(yaml.Unmarshal([]byte(w.state.Policy.Source), &tree))
	for path, text := range s.rest() {
		var value any
		w.must(yaml.Unmarshal([]byte(text), &value))
		setPath(tree, path, value)
	}
	source, err := yaml.Marshal(tree)
	w.must(err)
	if change.Policy, err = policy.Parse(source); err != nil {
		return "", err
	}
	w.state.Offer(change.Policy)
	if stored {
		return w.commit([]events.Event{events.PolicySet{Version: w.state.Policy.Version + 1, Source: change.Policy.Source, Limits: change.Policy.Limits, By: "root"}}, nil)
	}
	return w.commit(decide.SetPolicy(w.state, by, change))
}

func setPath(tree map[string]any, path string, value any) {
	switch name, below, nested := strings.Cut(path, "."); {
	case nested:
		setPath(tree[name].(map[string]any), below, value)
	case value == nil:
		delete(tree, name)
	default:
		tree[name] = value
	}
}

// ifMatch reads a list of "*", "policy" for the installed one, and records' values.
func (s step) ifMatch() string {
	var tags []string
	for item := range strings.SplitSeq(s.text("if_match", ""), "|") {
		switch item {
		case "", "*":
			tags = append(tags, item)
		case "policy":
			tags = append(tags, decide.ETag(s.w.state.Policy.Source))
		default:
			tags = append(tags, decide.ETag(item))
		}
	}
	return strings.Join(tags, ", ")
}

func issueToken(w *world, s step) (string, error) {
	token := tokenOf(s.word(0), s.text("name", s.word(0)), events.Role(s.word(1)))
	token.TTL = s.duration("ttl")
	token.Identity.Provider, token.Identity.Subject, _ = strings.Cut(s.text("identity", ""), ":")
	if old := s.text("replaces", ""); old != "" {
		token.Replaces = string(actor(old))
	}
	return w.commit(decide.IssueToken(w.state, s.by("root"), token))
}

func recoverToken(w *world, s step) (string, error) {
	return w.commit(decide.Recover(w.state, tokenOf(s.word(0), s.word(0), events.Role(s.word(1)))))
}

func revokeToken(w *world, s step) (string, error) {
	choice := decide.TokenChoice{Name: s.text("name", "")}
	if choice.Name == "" {
		choice.ID = string(actor(s.word(0)))
	}
	return w.commit(decide.RevokeTokens(w.state, s.by("root"), choice))
}

func onRecord(rule func(*decide.State, decide.Actor, decide.RecordChange) ([]events.Event, error)) verb {
	return func(w *world, s step) (_ string, err error) {
		by, change := s.by("root"), decide.RecordChange{Kind: s.text("kind", "products"), Name: s.word(0), IfMatch: s.ifMatch()}
		if len(s.words) > 1 {
			if change.Value, err = decide.ReadRecord([]byte(s.word(1))); err != nil {
				return "", err
			}
		}
		return w.commit(rule(w.state, by, change))
	}
}

func asOperator(rule func(*decide.State, decide.Actor) ([]events.Event, error)) verb {
	return func(w *world, s step) (string, error) { return w.commit(rule(w.state, s.by("lucy"))) }
}

func lease(w *world, s step) (string, error) {
	leased, err := decide.LeaseWork(w.state, s.by("buyer"), decide.Lease{
		Work: s.word(0), Worker: s.word(1), TTL: s.duration("ttl"), Generation: s.number("generation"),
	})
	_, err = w.commit([]events.Event{leased}, err)
	return fmt.Sprint("generation ", leased.Generation), err
}

func cancellation(w *world, s step) ([]events.Event, error) {
	return decide.CancelWork(w.state, s.by("buyer"), decide.Cancellation{
		Agent: s.text("agent", "buyer"), Work: s.word(0), Worker: s.text("worker", ""), Generation: s.number("generation"),
	})
}

func cancel(w *world, s step) (string, error) { return w.commit(cancellation(w, s)) }

// cancelWithoutRevoking leaves the orders as those that one commit has no room for are left.
func cancelWithoutRevoking(w *world, s step) (string, error) {
	list, err := cancellation(w, s)
	return w.commit(list[:min(len(list), 1)], err)
}
