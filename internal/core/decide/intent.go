package decide

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

const publicArguments = "arguments that are not private"

const maxArgumentBytes = 128 << 10 // the log holds them as sent and as prepared, in one commit

// Intent is what an agent asks for. It is untrusted.
type Intent struct {
	*policy.Intent
	Work, Call, Note string
	Generation       int64
	// Described is what the caller says of its machine, before [ReadIntent] has checked it.
	Described events.Machine
	// Definition is how the caller describes the tool, and DefinitionWas how it saw it described before.
	Definition, DefinitionWas events.ToolParts
	// Attach lets the intent join an order of other work.
	Attach bool
	// IdempotencyKey, once it has made or joined an order, always gives that order.
	IdempotencyKey string
	// MaybeRetry has a person asked if the same such intent was confirmed lately.
	MaybeRetry bool
	// Attempt is the one with which [ProposeAndClaim] claims.
	Attempt string
	// Claim is the token for a new order that has no destination.
	Claim events.ClaimToken
	// Vault names where Private has been stored, once it has.
	Vault string
	// Private holds the values that were swapped for their hashes.
	Private map[string]events.JSON
	// Draw picks spot checks. Without one, every earned order is a spot check.
	Draw Draw
	// FetchFailed says that its live records cannot be read. A repeat is then given its order as it stands.
	FetchFailed bool

	// plain and hash are the arguments as sent, and their keyed hash.
	plain events.JSON
	hash  string
	// plainIgnored is what a retry would be known by with nothing private, if something is.
	plainIgnored string
	// definitionHash is that of Definition.
	definitionHash string
	// preparedAhead and recordCache are set by PrepareAhead.
	preparedAhead *preparation
	recordCache   *RecordCache
}

// ReadIntent does all for an intent that needs no state, only some policy: it
// checks the form, and swaps each private argument for its keyed hash.
func ReadIntent(rules *policy.Policy, hash func(events.JSON) string, agent, tool string, arguments []byte, intent Intent) (Intent, error) {
	err := cmp.Or(
		checkName("agent", agent),
		checkLabel("work", intent.Work),
		checkName("tool", tool),
		checkOptionalLabel("call", intent.Call),
		checkOptionalLabel("idempotency_key", intent.IdempotencyKey),
		checkProse("note", intent.Note),
	)
	if err != nil {
		return intent, err
	}
	if intent.plain, err = readObject("arguments", arguments, refusal.InvalidArguments); err != nil {
		return intent, err
	}
	if err := checkPublicSize(rules, tool, intent.plain); err != nil {
		return intent, err
	}
	if intent.Intent, err = policy.NewIntent(agent, tool, intent.plain); err != nil {
		return intent, err
	}
	if err := cmp.Or(intent.takeMachine(rules), intent.takeDefinition()); err != nil {
		return intent, err
	}
	intent.hash = hash(intent.plain)
	if intent.Private, err = rules.Conceal(intent.Intent, hash); err != nil {
		return intent, err
	}
	if err := checkSize(publicArguments, len(intent.Arguments), maxArgumentBytes); err != nil {
		return intent, err
	}
	if names := rules.IgnoredNames(tool); len(names) > 0 && len(intent.Private) > 0 {
		intent.plainIgnored = events.Ignore(intent.plain, names).Hash
	}
	rules.CheckShape(intent.Intent)
	return intent, nil
}

// checkPublicSize refuses arguments that are too large to be worth decoding, whatever is private.
func checkPublicSize(rules *policy.Policy, tool string, arguments events.JSON) error {
	public := len(arguments)
	if public <= maxArgumentBytes {
		return nil
	}
	var members map[string]events.JSON
	if err := json.Unmarshal([]byte(arguments), &members); err != nil {
		return err
	}
	for name, value := range members {
		if rules.MayConceal(tool, name) {
			public -= len(value)
		}
	}
	return checkSize(publicArguments, public, maxArgumentBytes)
}

// draft is as much of a proposal as the intent alone gives.
func (i Intent) draft(credential string) events.Proposed {
	draft := events.Proposed{
		Agent: i.Agent, Credential: credential, Work: i.Work, Call: i.Call, Note: i.Note,
		Intent: i.Arguments, Vault: i.Vault, Machine: i.Machine, MaybeRetry: i.MaybeRetry, Effect: events.Effect{Tool: i.Tool},
	}
	if len(i.Private) > 0 {
		draft.IntentHash = i.hash
	}
	return draft
}

// forms gives a draft as the log would hold it with no private argument, and
// with some. A repeat must be known even if the policy changed which are.
// Any further forms leave out the ignored arguments.
func (i Intent) forms(draft *events.Proposed) []state.IntentKey {
	asked := state.IntentKey{Agent: draft.Agent, Work: draft.Work, Call: draft.Call, Tool: draft.Tool, Intent: string(i.plain)}
	hashed, reworded := asked, asked
	hashed.Intent, reworded.Intent = i.hash, i.plainIgnored
	forms := []state.IntentKey{asked, hashed}
	if i.plainIgnored != "" {
		forms = append(forms, reworded)
	}
	return append(forms, state.IntentKeysOf(draft)[1:]...)
}

// readObject returns the canonical form of a JSON object from outside.
func readObject(what string, raw []byte, code refusal.Code) (events.JSON, error) {
	value, err := events.Canonical(raw)
	switch {
	case err != nil:
		return "", refusal.New(code, "In %s, %v.", what, err)
	case value[0] != '{':
		return "", refusal.New(code, "Give %s as a JSON object, in braces.", what)
	}
	return value, nil
}

func checkSize(what string, size, maxBytes int) error {
	if size > maxBytes {
		return refusal.New(refusal.TooLarge, "The limit for %s is %d KiB, and this is %d bytes. Send less.", what, maxBytes>>10, size)
	}
	return nil
}
