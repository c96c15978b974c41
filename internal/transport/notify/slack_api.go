package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/text/retryafter"
)

// slackAnswer has what is needed of the answers of all the methods that are called.
type slackAnswer struct {
	OK    bool   `json:"ok"`
	Error string `json:"error"`
	// auth.test gives the workspace and the bot's user.
	Team string `json:"team_id"`
	User string `json:"user_id"`
	// apps.connections.open gives a socket's address.
	URL string `json:"url"`
	// chat.postMessage says where the message is.
	Channel   string `json:"channel"`
	Timestamp string `json:"ts"`
}

// slackTroubles are the errors that are Slack's own, and pass.
var slackTroubles = []string{"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required"}

var slackAdvice = map[string]string{
	"invalid_auth":          "; copy the token again from the app's settings",
	"token_revoked":         "; install the app again, and copy its new token",
	"missing_scope":         "; the bot's token needs the scope chat:write, and the app's connections:write",
	"channel_not_found":     "; the identity must be the member ID of someone in the app's workspace",
	"messages_tab_disabled": "; turn on the Messages tab under App Home in the app's settings",
}

// call calls a method of Slack's Web API, which reports most failures with the status 200.
func (s *slackApp) call(ctx context.Context, token, method string, arguments object) (answer slackAnswer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := json.Marshal(arguments)
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.api+"/"+method, bytes.NewReader(body))
	if err != nil {
		return answer, misconfigured(errors.New("SLACK_API_URL is not a URL; correct it, or unset it"))
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	response, err := s.http.Do(request)
	if err != nil {
		return answer, s.safely(s.use, err)
	}
	defer response.Body.Close()
	if json.UnmarshalRead(io.LimitReader(response.Body, maxSlackBytes), &answer, jsontext.AllowInvalidUTF8(true)) == nil && answer.OK {
		return answer, nil
	}
	f := s.safely(s.use, fmt.Errorf("%s answered %d %s%s", method, response.StatusCode, answer.Error, slackAdvice[answer.Error]))
	f.refused = refuses(response.StatusCode) || response.StatusCode == http.StatusOK && answer.Error != "" && !slices.Contains(slackTroubles, answer.Error)
	f.retryAfter = retryafter.Of(response.Header)
	return answer, f
}
