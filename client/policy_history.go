package client

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// PolicyInstall says who installed one version of the policy, and when.
type PolicyInstall struct {
	Version     int       `json:"version"`
	InstalledAt time.Time `json:"installed_at"`
	InstalledBy string    `json:"installed_by"`
	Raise       bool      `json:"raise,omitzero" doc:"It raised a limit, or asked fewer people."`
}

// PolicyHistory is one page of the policy's versions, newest first.
type PolicyHistory struct {
	Installed int             `json:"installed" doc:"The version in force."`
	Versions  []PolicyInstall `json:"versions"`
	Next      string          `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
}

// PastPolicy is one version of the policy, which may be the one in force.
type PastPolicy struct {
	PolicyInstall
	Raised []string `json:"raised,omitempty" doc:"What it raised or removed when it was installed."`
	ETag   string   `json:"etag"`
	Source string   `json:"source" doc:"The file."`
}

// RollbackRequest names the version to install again.
type RollbackRequest struct {
	Version int `json:"version"`
}

// PolicyHistory returns one page of the policy's versions. An empty cursor asks for
// the first page, and a limit of 0 for the server's default.
func (c *Client) PolicyHistory(ctx context.Context, cursor string, limit int) (PolicyHistory, error) {
	return call[PolicyHistory](ctx, c, request{method: http.MethodGet, path: []string{"policy", "versions"},
		query: map[string]string{"cursor": cursor, "limit": unlessZero(limit)}})
}

// PolicyAt returns one version of the policy.
func (c *Client) PolicyAt(ctx context.Context, version int) (PastPolicy, error) {
	return call[PastPolicy](ctx, c, request{method: http.MethodGet, path: []string{"policy", "versions", strconv.Itoa(version)}})
}

// RollBackPolicy installs an earlier version's file as a new version, just as [Client.PutPolicy] would.
func (c *Client) RollBackPolicy(ctx context.Context, version int, options PolicyOptions) (PolicyVersion, error) {
	r := request{method: http.MethodPost, path: []string{"policy", "rollback"}, body: RollbackRequest{Version: version},
		header: map[string]string{"If-Match": options.IfMatch}}
	if options.Raise {
		r.query = map[string]string{"raise": "true"}
	}
	return call[PolicyVersion](ctx, c, r)
}
