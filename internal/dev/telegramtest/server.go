// Package telegramtest is a Bot API server for tests. It keeps to the documented
// limits and errors, for one bot, and lets a test play the people in its chats.
package telegramtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// Token is the only one that the server knows.
const Token = "4242:token-for-tests_only"

const maxUnits, maxDataBytes, maxUpdates = 4096, 64, 100

// Object is a JSON object.
type Object = map[string]any

// Message is one that the bot sent, as it now stands.
type Message struct {
	ID       int
	Chat     int64
	Date     time.Time
	Text     string
	Entities []models.MessageEntity
	// Buttons holds each one's data by its label.
	Buttons map[string]string
	// Plain says that it has no parse mode and no link preview.
	Plain bool
}

// Faults are the ways in which the server can be made to fail.
type Faults struct {
	Down bool
	// RetryAfter limits the rate of messages, for that many seconds at a time.
	RetryAfter int
	// Blocked is a chat that has blocked the bot.
	Blocked int64
	// Webhook makes polling a conflict.
	Webhook bool
	// TooOld makes it too late to answer any press.
	TooOld bool
}

// Server is a running Bot API.
type Server struct {
	URL string
	now func() time.Time

	mu        sync.Mutex
	faults    Faults
	messages  []Message
	updates   []Object
	last      int
	polls     int
	refused   map[int]int
	notBefore time.Time
	hasty     int
}

// Start runs a server, with a clock for its dates, until the test ends.
func Start(t testing.TB, now func() time.Time) *Server {
	s := &Server{now: now, refused: map[int]int{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	method, known := strings.CutPrefix(r.URL.Path, "/bot"+Token+"/")
	_ = r.ParseMultipartForm(1 << 20) // which reads a plain form too
	s.mu.Lock()
	defer s.mu.Unlock()
	status, result := s.call(r, method, known)
	answer := Object{"ok": true, "result": result}
	if status != http.StatusOK {
		s.refused[status]++
		answer = Object{"ok": false, "error_code": status, "description": result, "parameters": Object{"retry_after": s.faults.RetryAfter}}
	}
	w.WriteHeader(status)
	if status == http.StatusBadGateway {
		_, _ = w.Write([]byte("no upstream for " + r.URL.Path)) // as a proxy may say, token and all
		return
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) call(r *http.Request, method string, known bool) (int, any) {
	switch {
	case s.faults.Down:
		return http.StatusBadGateway, nil
	case !known:
		return http.StatusUnauthorized, "Unauthorized"
	case method == "getUpdates":
		return s.getUpdates(r)
	case method == "sendMessage" || method == "editMessageText":
		return s.write(r)
	case method != "answerCallbackQuery":
		return http.StatusNotFound, "Not Found"
	case s.faults.TooOld:
		return http.StatusBadRequest, "Bad Request: query is too old and response timeout expired or query ID is invalid"
	}
	return http.StatusOK, true
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

func (s *Server) getUpdates(r *http.Request) (int, any) {
	s.polls++
	mine, deadline := s.polls, time.Now().Add(time.Duration(number(r, "timeout"))*time.Second)
	s.updates = slices.DeleteFunc(s.updates, func(u Object) bool { return u["update_id"].(int) < number(r, "offset") })
	for {
		switch {
		case s.faults.Down:
			return http.StatusBadGateway, nil
		case s.faults.Webhook:
			return http.StatusConflict, "Conflict: can't use getUpdates method while webhook is active"
		case s.polls != mine && r.Context().Err() == nil:
			return http.StatusConflict, "Conflict: terminated by other getUpdates request"
		case len(s.updates) > 0 || time.Now().After(deadline) || r.Context().Err() != nil:
			return http.StatusOK, append([]Object{}, s.updates[:min(len(s.updates), maxUpdates)]...)
		}
		s.mu.Unlock()
		time.Sleep(2 * time.Millisecond)
		s.mu.Lock()
	}
}

func (s *Server) write(r *http.Request) (int, any) {
	m, problem := s.read(r)
	if time.Now().Before(s.notBefore) {
		s.hasty++
	}
	switch {
	case s.faults.RetryAfter > 0:
		s.notBefore = time.Now().Add(time.Duration(s.faults.RetryAfter) * time.Second)
		return http.StatusTooManyRequests, "Too Many Requests"
	case m.Chat == s.faults.Blocked:
		return http.StatusForbidden, "Forbidden: bot was blocked by the user"
	case problem != "":
		return http.StatusBadRequest, "Bad Request: " + problem
	case m.ID == 0:
		m.ID = len(s.messages) + 1
		s.messages = append(s.messages, m)
	case m.ID > len(s.messages) || s.messages[m.ID-1].Chat != m.Chat:
		return http.StatusBadRequest, "Bad Request: message to edit not found"
	case s.messages[m.ID-1].Text == m.Text:
		return http.StatusBadRequest, "Bad Request: message is not modified"
	default:
		m.Date = s.messages[m.ID-1].Date
		s.messages[m.ID-1] = m
	}
	return http.StatusOK, Object{"message_id": m.ID, "date": m.Date.Unix(), "chat": privateChat(m.Chat)}
}

func (s *Server) read(r *http.Request) (m Message, problem string) {
	m = Message{ID: number(r, "message_id"), Chat: int64(number(r, "chat_id")), Date: s.now(), Text: r.FormValue("text"), Buttons: map[string]string{}}
	m.Plain = r.FormValue("parse_mode") == "" && strings.Contains(r.FormValue("link_preview_options"), `"is_disabled":true`)
	var markup models.InlineKeyboardMarkup
	_ = json.Unmarshal([]byte(r.FormValue("reply_markup")), &markup) // both are optional
	_ = json.Unmarshal([]byte(r.FormValue("entities")), &m.Entities)
	for _, button := range slices.Concat(markup.InlineKeyboard...) {
		if m.Buttons[button.Text] = button.CallbackData; button.CallbackData == "" || len(button.CallbackData) > maxDataBytes {
			return m, "BUTTON_DATA_INVALID"
		}
	}
	if size := len(utf16.Encode([]rune(m.Text))); size == 0 || size > maxUnits {
		return m, "message is empty or too long"
	}
	return m, ""
}
