package slacktest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
)

type socket struct{ *websocket.Conn }

func (c *socket) send(message Object) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	data, _ := json.Marshal(message)
	_ = c.Write(ctx, websocket.MessageText, data) // the test sees that it is not acknowledged
}

// serveSocket takes each ticket once.
func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	ticket := r.URL.Query().Get("ticket")
	valid := s.tickets[ticket]
	delete(s.tickets, ticket)
	s.mu.Unlock()
	if !valid {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	c := &socket{Conn: conn}
	s.mu.Lock()
	s.sockets = append(s.sockets, c)
	c.send(Object{"type": "hello", "num_connections": len(s.sockets), "connection_info": Object{"app_id": "A0APP"}, "debug_info": Object{"approximate_connection_time": 18060}})
	s.mu.Unlock()
	for err == nil {
		var data []byte
		var ack struct {
			ID string `json:"envelope_id"`
		}
		_, data, err = conn.Read(r.Context())
		s.mu.Lock()
		if err != nil {
			s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == c })
		} else if json.Unmarshal(data, &ack) == nil {
			s.acked[ack.ID] = true
		}
		s.mu.Unlock()
	}
}

// Sockets counts those that are open.
func (s *Server) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// Drop cuts every socket, with no warning.
func (s *Server) Drop() {
	s.mu.Lock()
	open := s.sockets
	s.sockets = nil
	s.mu.Unlock()
	for _, c := range open {
		_ = c.CloseNow()
	}
}

// Warn says on every socket that it is about to be closed.
func (s *Server) Warn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.sockets {
		c.send(Object{"type": "disconnect", "reason": "warning", "debug_info": Object{"host": "applink-1"}})
	}
}

// Pressed is a press, now, by the member to whom a message went, who has typed a reason or none.
func (s *Server) Pressed(m Message, label, reason string) Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	field, button := Object{"type": "plain_text_input", "value": nil}, m.Buttons[label]
	if reason != "" {
		field["value"] = reason
	}
	return Object{
		"type": "block_actions", "api_app_id": "A0APP", "trigger_id": rand.Text(), "enterprise": nil, "is_enterprise_install": false,
		"team": Object{"id": Team, "domain": "shop"}, "user": Object{"id": m.Member, "team_id": Team},
		"channel":   Object{"id": m.Channel, "name": "directmessage"},
		"container": Object{"type": "message", "message_ts": m.TS, "channel_id": m.Channel, "is_ephemeral": false},
		"message":   Object{"type": "message", "ts": m.TS, "user": "U0BOT", "blocks": m.Blocks},
		"state":     Object{"values": Object{m.fieldBlock: Object{m.fieldAction: field}}},
		"actions":   []Object{{"type": "button", "block_id": "x1", "action_id": button.Action, "value": button.Value, "action_ts": s.stamp()}},
	}
}

// Deliver sends a payload in a new envelope on the oldest socket, and returns the envelope's id.
// Like Slack it keeps nothing, so with no socket the payload is lost.
func (s *Server) Deliver(payload Object) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	if len(s.sockets) > 0 {
		s.sockets[0].send(Object{"type": "interactive", "envelope_id": id, "accepts_response_payload": false, "payload": payload})
	}
	return id
}

// Acknowledged reports whether the app has acknowledged an envelope.
func (s *Server) Acknowledged(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.acked[id]
}
