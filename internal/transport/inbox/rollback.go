package inbox

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// rollbackPage is what installing an earlier version would do to the one in force.
type rollbackPage struct {
	Version, Installed int
	Lines              *codeBlock
	// Preview is nil if the version cannot be installed, or is the same as that in force.
	Preview *client.PolicyPreview
	Same    bool
}

func (v *visit) rollbackPreview() error { return v.showRollback(v.query("version"), nil) }

func (v *visit) showRollback(number string, refused *refusal.Error) error {
	past, err := v.policyVersion(number)
	if err != nil {
		return err
	}
	source, installed, err := v.session.Policy(v.ctx())
	if err != nil {
		return err
	}
	data := rollbackPage{Version: past.Version, Installed: installed.Version, Lines: policyDifferences(source, past.Source), Same: source == past.Source}
	switch preview, err := v.session.PreviewPolicy(v.ctx(), []byte(past.Source)); {
	case refusal.CodeOf(err) == refusal.InvalidPolicy:
		refused = refusal.New(refusal.InvalidPolicy, "Version %d cannot be installed today. %s", past.Version, v.explain(err).Detail)
	case err != nil:
		return err
	case !data.Same:
		preview.ETag = installed.ETag // that of the lines shown, should another policy have come between
		data.Preview = &preview
	}
	return v.show("rollback", page{
		Title: "Roll back the policy", Section: "/policy", Source: fmt.Sprint("/policy/rollback?version=", past.Version), Live: "offer", Refusal: refused, Data: data,
	})
}

// rollBack installs a version only over the policy that its page compared it with.
func (v *visit) rollBack() error {
	version, err := strconv.Atoi(v.posted("version"))
	if err != nil || v.posted("etag") == "" {
		return refusal.New(refusal.InvalidRequest, "That form does not say what to roll back, so nothing was done. Choose a version from the policy's history.")
	}
	installed, err := v.session.RollBackPolicy(v.ctx(), version, v.posted("etag"), v.posted("raise") != "")
	if code := refusal.CodeOf(err); code == refusal.Changed {
		err = refusal.New(code, "Someone installed another policy meanwhile, so nothing was done. This page compares with theirs.")
	} else if code == refusal.LimitRaised {
		err = refusal.New(code, "Nothing was done, because this version loosens the policy. If you mean that, tick the box.")
	}
	next := fmt.Sprint("/policy/changes?version=", installed.Version)
	if installed.Pending != nil {
		next = strings.TrimPrefix(installed.Pending.URL, v.service.PublicURL) // nothing is installed, and that page says what it waits for
	}
	return v.decided(next, err, func(refused *refusal.Error) error {
		return v.showRollback(v.posted("version"), refused)
	})
}
