package decide_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

var orderVerbs = map[string]verb{
	"propose": propose,                   // NAME TOOL [JSON, or ARGUMENT=VALUE...] [work=] [call=] [note=] [generation=] [attach=yes] [attempt=] [by=]
	"order":   orderStock,                // NAME QUANTITY FLAVOUR, and the options of propose
	"approve": approve,                   // NAME [digest=another order's name, or text] [ttl=] [message=] [age=] [comment=] [effect=as shown] [by=]
	"revise":  revise,                    // NAME OLD [JSON, or ARGUMENT=VALUE...] [digest=] [shown=STATUS] [revokes=NAME] [by=]
	"resolve": resolve,                   // NAME STATUS [digest=] [evidence=] [reference=] [shown=STATUS] [by=]
	"adjust":  adjust,                    // NAME AMOUNT [evidence=] [shown=COST] [by=]
	"decline": objection(decide.Decline), // NAME [reason=] [by=]
	"revoke":  objection(decide.Revoke),  // NAME [reason=] [by=]
}

func orderStock(w *world, s step) (string, error) {
	s.words = []string{s.word(0), "order_stock", fmt.Sprintf(`{"sku":"SKU-%s","quantity":%s}`, strings.ToUpper(s.word(2)), s.word(1))}
	return propose(w, s)
}

// propose says the new order's status, or names the order that is repeated.
func propose(w *world, s step) (string, error) {
	by := s.by("buyer")
	intent := decide.Intent{Work: s.text("work", "restock"), Call: s.text("call", ""), Note: s.text("note", ""), Generation: s.number("generation")}
	intent.Attach, intent.Attempt, intent.Claim = s.text("attach", "") == "yes", s.text("attempt", ""), claimTokenOf(s.word(0))
	intent.IdempotencyKey, intent.MaybeRetry = s.text("idem", ""), s.text("retry", "") == "maybe"
	intent.Definition, intent.DefinitionWas = toolParts(s.text("definition", "")), toolParts(s.text("was", ""))
	w.must(json.Unmarshal([]byte(s.text("machine", "{}")), &intent.Described))
	intent, err := decide.ReadIntent(w.state.Rules, keyedHash, cmp.Or(w.state.Credential(string(by)).Name, "stranger"), s.word(1), arguments(s), intent)
	if err != nil {
		return "", err
	}
	intent.Draw = decide.KeyedDraw(sealWith(keyedHash), intent.Agent, intent.Tool)
	intent.PrepareAhead(w.state.Rules, &w.recordCache)
	rule := decide.Propose
	if intent.Attempt != "" {
		rule = decide.ProposeAndClaim
	}
	id, list, err := rule(w.state, by, intent)
	return w.name(s, id, list, err)
}

func toolParts(text string) events.ToolParts {
	if text == "" {
		return nil
	}
	return events.ToolParts{"text": text}
}

func keyedHash(value events.JSON) string { return "hash:" + events.Hash([]byte(value))[:8] }

func sealWith(hash func(events.JSON) string) func(purpose, text string) string {
	return func(purpose, text string) string { return hash(events.JSON(purpose + " " + text)) }
}

func revise(w *world, s step) (string, error) {
	old, by, digest := w.order(s.word(1)), s.by("lucy"), s.text("digest", w.order(s.word(1)).Digest)
	shown, revokes := events.Status(s.text("shown", "")), w.ids[s.text("revokes", "")]
	intent, err := decide.ReadIntent(w.state.Rules, keyedHash, old.Agent, old.Tool, arguments(s), decide.Intent{Work: old.Work, Described: old.Machine})
	if err != nil {
		return "", err
	}
	id, list, err := decide.Revise(w.state, by, decide.Revision{Order: old.ID, Digest: digest, Intent: intent, Shown: shown, Revokes: revokes})
	return w.name(s, id, list, err)
}

func resolve(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	return w.commitTo(s.word(0))(decide.Resolve(w.state, s.by("lucy"), decide.Resolution{
		Order: order.ID, Digest: s.text("digest", order.Digest), Status: events.Status(s.word(1)),
		Evidence: s.text("evidence", "I rang them"), Reference: s.text("reference", ""), Shown: events.Status(s.text("shown", "")),
	}))
}

func adjust(w *world, s step) (string, error) {
	return w.commit(decide.Adjust(w.state, s.by("lucy"), decide.Adjustment{Order: w.order(s.word(0)).ID, Amount: s.word(1), Evidence: s.text("evidence", "invoice"), Shown: s.text("shown", "")}))
}

// name commits a proposal under the step's first word.
func (w *world) name(s step, id string, list []events.Event, err error) (string, error) {
	switch result, err := w.commit(list, err); {
	case err != nil:
		return "", err
	case result == "unchanged" || len(list) == 1 && list[0].Type() == "requested":
		return fmt.Sprintf("repeats %s, %s", w.names[id], w.state.Order(id).Status), nil
	case s.word(0) == "-" && w.names[id] != "":
		return "claims " + w.names[id], nil
	case w.ids[s.word(0)] != "" || s.word(0) == "-":
		w.fail("this made a new order, which needs a name of its own")
	}
	w.ids[s.word(0)], w.names[id] = id, s.word(0)
	return string(w.state.Order(id).Status), nil
}

func arguments(s step) []byte {
	if len(s.words) > 2 {
		return []byte(s.word(2))
	}
	values := map[string]any{}
	for name, text := range s.rest() {
		if values[name] = text; json.Valid([]byte(text)) {
			values[name] = json.RawMessage(text)
		}
	}
	encoded, err := json.Marshal(values)
	s.w.must(err)
	return encoded
}

func approve(w *world, s step) (string, error) {
	digest := s.text("digest", s.word(0))
	if w.ids[digest] != "" {
		digest = w.order(digest).Digest
	}
	approval := decide.Approval{Order: w.order(s.word(0)).ID, Digest: digest, TTL: s.duration("ttl"), Message: s.text("message", ""), Comment: s.text("comment", "")}
	if age := s.duration("age"); age > 0 {
		approval.WrittenAt = w.state.Now.Add(-age)
	}
	if effect := s.text("effect", ""); effect != "" {
		return w.commitTo(s.word(0))(decide.ApproveShown(w.state, s.by("lucy"), decide.ShownApproval{Approval: approval, Effect: effect}))
	}
	return w.commitTo(s.word(0))(decide.Approve(w.state, s.by("lucy"), approval))
}

func objection(rule func(*decide.State, decide.Actor, decide.Objection) ([]events.Event, error)) verb {
	return func(w *world, s step) (string, error) {
		return w.commitTo(s.word(0))(rule(w.state, s.by("lucy"), decide.Objection{Order: w.order(s.word(0)).ID, Reason: s.text("reason", "")}))
	}
}
