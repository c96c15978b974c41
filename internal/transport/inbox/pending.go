package inbox

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// pendingChange is a change that could get round a signed rule.
type pendingChange struct {
	client.Change
	// Diff compares the installed policy with the change's.
	Diff *codeBlock
	// Code is that of the link that led to it, for someone who is not signed in.
	Code string
}

// Title says what the change is of.
func (c pendingChange) Title() string {
	return map[string]string{"passkey": "A new passkey for " + c.By, "policy": "A policy from " + c.By, "records": "Written records"}[c.Kind]
}

// maxIndented is the longest record that is shown a field a line, so that no write can swell the page that refuses it.
const maxIndented = 1024

// RecordDiff compares a record as it was with what it would be.
func (pendingChange) RecordDiff(r client.RecordChange) *codeBlock {
	was, is := jsontext.Value(r.Was), jsontext.Value(r.Is)
	if max(len(was), len(is)) > maxIndented || errors.Join(was.Indent(jsontext.WithIndent("  ")), is.Indent(jsontext.WithIndent("  "))) != nil {
		return editListing(r.Was, r.Is)
	}
	return editListing(string(was), string(is))
}

// Tone names the colour of the change's badge.
func (c pendingChange) Tone() string {
	return map[string]string{"waiting": "warn", "refused": "bad", "accepted": "good", "dropped": "plain"}[c.Status]
}

// Standing is the status in a word.
func (c pendingChange) Standing() string { return sentenceCase(c.Status) }

type pendingPage struct {
	Changes []pendingChange
	Keys    []client.Passkey
}

func (v *visit) pendingList() error {
	changes, err := v.session.Changes(v.ctx())
	if err != nil {
		return err
	}
	keys, err := v.session.Passkeys(v.ctx())
	if err != nil {
		return err
	}
	data := pendingPage{Keys: slices.DeleteFunc(keys.Passkeys, func(key client.Passkey) bool { return key.Ended })}
	for _, change := range changes.Changes {
		data.Changes = append(data.Changes, pendingChange{Change: change})
	}
	return v.show("pending_list", page{Title: "Changes", Section: "/pending", Live: "offer", Data: data})
}

func (v *visit) pendingPath() string { return "/pending/" + url.PathEscape(v.r.PathValue("number")) }

func (v *visit) showPending(refused *refusal.Error) error {
	change, err := v.session.Change(v.ctx(), v.r.PathValue("number"))
	if err != nil {
		return err
	}
	data := pendingChange{Change: change}
	if change.Policy != "" {
		installed, _, err := v.session.Policy(v.ctx())
		if err != nil {
			return err
		}
		data.Diff = policyDifferences(installed, change.Policy)
	}
	return v.show("pending", page{Title: "Change " + v.r.PathValue("number"), Section: "/pending", Source: v.pendingPath(), Live: "swap", Refusal: refused, Data: data})
}

func (v *visit) decidePending() (err error) {
	switch number := v.r.PathValue("number"); v.r.PathValue("verb") {
	case "sign":
		var request client.SignRequest
		if request, err = fromPasskey[client.SignRequest](v); err == nil {
			_, err = v.session.SignChange(v.ctx(), number, request)
		}
	case "refuse":
		_, err = v.session.RefuseChange(v.ctx(), number, client.ReasonRequest{Reason: v.posted("reason")})
	default:
		err = refusal.New(refusal.NotFound, "A change has no such action. Use the buttons on its page.")
	}
	return v.decided(v.pendingPath(), err, v.showPending)
}

// refuseAsTold is the page of a notice's link. Opening it changes nothing, since chat apps and mail scanners open links too.
func (v *visit) refuseAsTold() error {
	code, shown := v.query("code"), page{Title: "A change to signed approvals"}
	if v.home = ""; v.r.Method == http.MethodPost {
		if err := v.readForm(maxPublicBytes); err != nil {
			return err
		}
		code = v.posted("code")
		if err := v.service.RefuseAsTold(v.ctx(), code, v.posted("reason")); err != nil {
			shown.Refusal = v.explain(err)
		}
	}
	change, err := v.service.ToldChange(v.ctx(), code)
	if err != nil {
		return err
	}
	shown.Data = pendingChange{Change: change, Code: code}
	return v.show("refuse", shown)
}
