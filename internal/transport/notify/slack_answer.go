package notify

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
)

// blockActions is what Slack says of a press.
type blockActions struct {
	Type string `json:"type"`
	Team struct {
		ID string `json:"id"`
	} `json:"team"`
	User struct {
		ID string `json:"id"`
		// Team is the person's own workspace, which may be another than the conversation's.
		Team string `json:"team_id"`
	} `json:"user"`
	Container struct {
		Type    string `json:"type"`
		Channel string `json:"channel_id"`
	} `json:"container"`
	Actions []struct {
		Value string `json:"value"`
		At    string `json:"action_ts"`
	} `json:"actions"`
	State struct {
		Values map[string]map[string]struct {
			Value string `json:"value"`
		} `json:"values"`
	} `json:"state"`
}

// answer acknowledges a press only once the ledger has answered. Slack shows
// the person a warning for one that is not acknowledged, and they press again.
func (s *slackApp) answer(ctx context.Context, socket *websocket.Conn, e envelope) {
	var result card
	user, p, ok := s.readPress(e)
	if ok {
		var err error
		if result, err = s.act(ctx, events.Identity{Provider: events.SlackProvider, Subject: user}, s.actionOf(ctx, p)); err != nil {
			s.channel.log.Warn("a press was not answered", "error", err)
			return
		}
	}
	brief, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	ack, _ := json.Marshal(object{"envelope_id": e.ID}, jsontext.AllowInvalidUTF8(true))
	_ = socket.Write(brief, websocket.MessageText, ack) // if the socket has closed, a repeat does nothing
	if len(result.summary) > 0 {
		// The update of the question itself tells of anything but a refusal or a hold.
		reply(ctx, s.channel.log, slackChat{s, user}, result)
	}
}

// readPress takes only a press by a member of the app's workspace, in a direct conversation.
func (s *slackApp) readPress(e envelope) (user string, _ press, ok bool) {
	var b blockActions
	if e.Type != "interactive" || json.Unmarshal(e.Payload, &b, jsontext.AllowInvalidUTF8(true)) != nil || b.Type != "block_actions" || len(b.Actions) != 1 {
		return "", press{}, false
	}
	if b.Team.ID != s.team || b.User.Team != s.team {
		s.channel.log.Warn("a press from another workspace was ignored", "workspace", b.User.Team)
		return "", press{}, false
	}
	words := strings.Fields(b.Actions[0].Value)
	seconds, err := strconv.ParseFloat(b.Actions[0].At, 64)
	if b.Container.Type != "message" || !strings.HasPrefix(b.Container.Channel, "D") || len(words) != 3 || err != nil {
		return "", press{}, false
	}
	p := press{
		kind: words[0], id: words[1], digest: words[2], reason: strings.TrimSpace(b.State.Values[reasonField][reasonField].Value),
		name: "slack:" + b.User.ID + ":" + b.Actions[0].At, at: time.Unix(int64(seconds), 0),
	}
	return b.User.ID, p, p.known()
}
