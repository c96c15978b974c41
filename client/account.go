package client

import (
	"context"
	"errors"
	"net/http"
)

// Budget returns what the account has reserved, spent and left.
func (c *Client) Budget(ctx context.Context) (Budget, error) {
	return call[Budget](ctx, c, request{method: http.MethodGet, path: []string{"budget"}})
}

// BudgetFor is [Client.Budget] with only the budgets that are kept by a label, for
// one value of it. Give both, as in customer:cus_42.
func (c *Client) BudgetFor(ctx context.Context, label string) (Budget, error) {
	return call[Budget](ctx, c, request{method: http.MethodGet, path: []string{"budget"}, query: map[string]string{"label": label}})
}

// Pause stops admissions. All else goes on.
func (c *Client) Pause(ctx context.Context) (Budget, error) {
	return call[Budget](ctx, c, request{method: http.MethodPost, path: []string{"pause"}})
}

// Resume lets admissions go on.
func (c *Client) Resume(ctx context.Context) (Budget, error) {
	return call[Budget](ctx, c, request{method: http.MethodPost, path: []string{"resume"}})
}

// ResumeReconciled is an admin's word that a restored account again knows of all
// that was sent, so that rules may approve. If the admin is one of the policy's
// operators, it also resumes.
func (c *Client) ResumeReconciled(ctx context.Context) (Budget, error) {
	return call[Budget](ctx, c, request{method: http.MethodPost, path: []string{"resume"}, body: ResumeRequest{Reconciled: true}})
}

// Policy returns the installed policy file, byte for byte.
func (c *Client) Policy(ctx context.Context) (source []byte, etag string, err error) {
	return c.read(ctx, request{method: http.MethodGet, path: []string{"policy"}})
}

// PolicyOptions qualifies [Client.PutPolicy].
type PolicyOptions struct {
	// Raise lets the new policy raise or remove a limit.
	Raise bool
	// IfMatch, if set, is the ETag that the installed policy must still have.
	IfMatch string
}

// PutPolicy installs a policy file, in YAML or JSON.
func (c *Client) PutPolicy(ctx context.Context, source []byte, options PolicyOptions) (PolicyVersion, error) {
	r := request{method: http.MethodPut, path: []string{"policy"}, body: source,
		header: map[string]string{"Content-Type": "application/yaml", "If-Match": options.IfMatch}}
	if options.Raise {
		r.query = map[string]string{"raise": "true"}
	}
	return call[PolicyVersion](ctx, c, r)
}

// PreviewPolicy tells what installing a policy file would do, and writes nothing.
func (c *Client) PreviewPolicy(ctx context.Context, source []byte) (PolicyPreview, error) {
	return call[PolicyPreview](ctx, c, request{method: http.MethodPost, path: []string{"policy", "preview"}, body: source,
		header: map[string]string{"Content-Type": "application/yaml"}})
}

// Try tells what would become of an intent, and makes no order.
func (c *Client) Try(ctx context.Context, trial TrialRequest) (Trial, error) {
	return call[Trial](ctx, c, request{method: http.MethodPost, path: []string{"policy", "test"}, body: trial})
}

// CreateAccount makes an account, for an admin of the account default. Only
// this answer holds the new account's first token.
func (c *Client) CreateAccount(ctx context.Context, account AccountRequest) (Account, error) {
	return call[Account](ctx, c, request{method: http.MethodPost, path: []string{"accounts"}, body: account})
}

// Accounts lists the service's accounts, for an admin of the account default.
func (c *Client) Accounts(ctx context.Context) (AccountList, error) {
	return call[AccountList](ctx, c, request{method: http.MethodGet, path: []string{"accounts"}})
}

// Login makes a link that signs the caller in to the inbox, once.
func (c *Client) Login(ctx context.Context) (Login, error) {
	return call[Login](ctx, c, request{method: http.MethodPost, path: []string{"login"}, repeatable: true})
}

// Alarms lists the account's latest alarms, newest first.
func (c *Client) Alarms(ctx context.Context) (AlarmList, error) {
	return call[AlarmList](ctx, c, request{method: http.MethodGet, path: []string{"alarms"}})
}

// Acknowledge records that the caller has seen some alarms, and lists all as that leaves them.
func (c *Client) Acknowledge(ctx context.Context, seen AcknowledgeRequest) (AlarmList, error) {
	return call[AlarmList](ctx, c, request{method: http.MethodPost, path: []string{"alarms", "acknowledge"}, body: seen})
}

// CreateToken makes a credential. Only this answer holds its secret, and
// each call makes another.
func (c *Client) CreateToken(ctx context.Context, token TokenRequest) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodPost, path: []string{"tokens"}, body: token})
}

// Tokens lists the account's credentials, without their secrets.
func (c *Client) Tokens(ctx context.Context) (TokenList, error) {
	return call[TokenList](ctx, c, request{method: http.MethodGet, path: []string{"tokens"}})
}

// RevokeToken ends one credential.
func (c *Client) RevokeToken(ctx context.Context, id string) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodDelete, path: []string{"tokens", id}})
}

// RevokeTokens ends every credential of one person or agent.
func (c *Client) RevokeTokens(ctx context.Context, name string) (TokenList, error) {
	if name == "" {
		return TokenList{}, errors.New("the name is empty; say whose tokens to revoke")
	}
	return call[TokenList](ctx, c, request{method: http.MethodDelete, path: []string{"tokens"}, query: map[string]string{"name": name}})
}
