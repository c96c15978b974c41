package telegramtest

import (
	"crypto/rand"
	"strings"
)

func privateChat(id int64) Object { return Object{"id": id, "type": "private"} }

// Fail sets the faults from now on.
func (s *Server) Fail(faults Faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Typed is a message that a person writes now in their own chat.
func (s *Server) Typed(from int64, id int, text string) Object {
	return Object{"message_id": id, "date": s.now().Unix(), "from": Object{"id": from}, "chat": privateChat(from), "text": text}
}

// Pressed is a press of a message's button by the person whose chat it is in.
func Pressed(m Message, label string) Object {
	return Object{
		"id": rand.Text(), "from": Object{"id": m.Chat}, "data": m.Buttons[label],
		"message": Object{"message_id": m.ID, "date": m.Date.Unix(), "chat": privateChat(m.Chat)},
	}
}

// Push queues an update of a kind, such as "message" or "callback_query".
func (s *Server) Push(kind string, content Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last++
	s.updates = append(s.updates, Object{"update_id": s.last, kind: content})
}

// Confirmed reports whether the bot has confirmed every update.
func (s *Server) Confirmed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.updates) == 0
}

// Messages lists those in a chat that hold a text.
func (s *Server) Messages(chat int64, text string) (found []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.messages {
		if m.Chat == chat && strings.Contains(m.Text, text) {
			found = append(found, m)
		}
	}
	return found
}

// Refused counts the answers that had a status.
func (s *Server) Refused(status int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused[status]
}

// Hasty counts the messages that came before a retry_after was over.
func (s *Server) Hasty() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasty
}
