// Package slacktest stands in for Slack, with one app in one workspace: the
// four methods of the Web API that the app calls, Block Kit's limits, and Socket Mode.
package slacktest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The app's tokens, and its workspace.
const (
	BotToken = "xoxb-1-token-for-tests"
	AppToken = "xapp-1-A0APP-token-for-tests"
	Team     = "T0SHOP"
)

// Object is a JSON object.
type Object = map[string]any

// Faults is how Slack is failing.
type Faults struct {
	// Down answers every request with 503, and NoSockets those for a socket.
	Down, NoSockets bool
	// Limited is how many more messages get a 429, which asks for a second's pause.
	Limited int
	// Unknown is a member id that nobody has.
	Unknown string
	// MostBytes, if set, is a lower limit on a message's blocks.
	MostBytes int
}

// Server is Slack. Its URL is that of the Web API.
type Server struct {
	URL string
	t   testing.TB
	now func() time.Time

	mu        sync.Mutex
	faults    Faults
	notBefore time.Time
	calls     int
	stamps    int
	messages  []Message
	tickets   map[string]bool
	sockets   []*socket
	acked     map[string]bool
}

// Start runs Slack until the test ends. A request that breaks a limit fails the test.
func Start(t testing.TB, now func() time.Time) *Server {
	s := &Server{t: t, now: now, tickets: map[string]bool{}, acked: map[string]bool{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/{method}", s.serveAPI)
	routes.HandleFunc("GET /link/", s.serveSocket)
	listening := httptest.NewServer(routes)
	t.Cleanup(func() { s.Drop(); listening.Close() })
	s.URL = listening.URL + "/api"
	return s
}

// Fail sets the faults from now on.
func (s *Server) Fail(faults Faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Calls counts the requests to the Web API.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Messages lists those to a member that hold a text, oldest first, as they stand.
func (s *Server) Messages(member, text string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.messages), func(m Message) bool { return m.Member != member || !strings.Contains(m.Text, text) })
}

type arguments struct {
	Channel, TS, Text string
	Blocks            json.RawMessage
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	method, token := r.PathValue("method"), BotToken
	if method == "apps.connections.open" {
		token = AppToken
	}
	var given arguments
	status, answer := http.StatusOK, Object{}
	switch {
	case s.faults.Down || s.faults.NoSockets && token == AppToken:
		status, answer["error"] = http.StatusServiceUnavailable, "service_unavailable"
	case r.Header.Get("Authorization") != "Bearer "+token:
		answer["error"] = "invalid_auth"
	case len(body) > 0 && (!strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || json.Unmarshal(body, &given) != nil):
		answer["error"] = "invalid_json"
	case method == "chat.postMessage" && s.limited():
		w.Header().Set("Retry-After", "1")
		status, answer["error"] = http.StatusTooManyRequests, "ratelimited"
	default:
		answer = s.call(method, given, r.Host)
	}
	answer["ok"] = answer["error"] == nil
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) limited() bool {
	if time.Now().Before(s.notBefore) {
		s.t.Error("a message came before Retry-After had passed")
	}
	if s.faults.Limited == 0 {
		return false
	}
	s.faults.Limited, s.notBefore = s.faults.Limited-1, time.Now().Add(time.Second)
	return true
}

func (s *Server) call(method string, given arguments, host string) Object {
	if most := s.faults.MostBytes; most > 0 && len(given.Blocks) > most {
		return Object{"error": "msg_blocks_too_long"}
	}
	switch method {
	case "auth.test":
		return Object{"team": "Shop", "team_id": Team, "user": "countersign", "user_id": "U0BOT", "bot_id": "B0BOT", "url": "https://shop.example/"}
	case "apps.connections.open":
		ticket := "token-for-tests-" + rand.Text()
		s.tickets[ticket] = true
		return Object{"url": "ws://" + host + "/link/?ticket=" + ticket + "&app_id=A0APP"}
	case "chat.postMessage":
		if !strings.HasPrefix(given.Channel, "U") || given.Channel == s.faults.Unknown {
			return Object{"error": "channel_not_found"}
		}
		return s.write(len(s.messages), Message{Member: given.Channel, Channel: "D" + given.Channel[1:], TS: s.stamp()}, given)
	case "chat.update":
		i := slices.IndexFunc(s.messages, func(m Message) bool { return m.Channel == given.Channel && m.TS == given.TS })
		if i < 0 {
			return Object{"error": "message_not_found"}
		}
		return s.write(i, Message{Member: s.messages[i].Member, Channel: given.Channel, TS: given.TS}, given)
	}
	return Object{"error": "unknown_method"}
}

func (s *Server) write(i int, m Message, given arguments) Object {
	if err := m.read(given); err != nil {
		s.t.Errorf("Slack refuses a message: %v", err)
		return Object{"error": "invalid_blocks"}
	}
	s.messages = slices.Replace(s.messages, i, min(i+1, len(s.messages)), m)
	return Object{"channel": m.Channel, "ts": m.TS, "message": Object{"type": "message", "ts": m.TS, "blocks": given.Blocks}}
}

// stamp is the time as Slack writes it, and never the same twice.
func (s *Server) stamp() string {
	s.stamps++
	return fmt.Sprintf("%d.%06d", s.now().Unix(), s.stamps)
}
