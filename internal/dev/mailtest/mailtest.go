// Package mailtest runs a real SMTP server on loopback, and keeps what it is sent.
package mailtest

import (
	"crypto/tls"
	"io"
	"log"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// User and Password are the only ones that a server with a Mechanism takes.
const User, Password = "mailer", "p@ss/token-for-tests"

// Options is what a server asks of its clients.
type Options struct {
	// TLS is offered by STARTTLS, or with Implicit from the start.
	TLS      *tls.Config
	Implicit bool
	// Mechanism, if set, is the one by which a client must sign in: PLAIN or LOGIN.
	Mechanism string
}

// Mail is one try at a message.
type Mail struct {
	From      string
	To        []string
	Header    mail.Header
	Body      string
	Encrypted bool
	// Code is the server's answer.
	Code int
}

// Server is a mail server.
type Server struct {
	// Address is its host and port.
	Address string
	options Options

	mu    sync.Mutex
	codes []int
	mails []Mail
}

// Start runs a server until the test ends.
func Start(t testing.TB, options Options) *Server {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{Address: listener.Addr().String(), options: options}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &session{Server: s, conn: c}, nil }))
	server.Domain, server.TLSConfig, server.AllowInsecureAuth, server.ErrorLog = "localhost", options.TLS, options.TLS == nil, log.New(io.Discard, "", 0)
	if options.Implicit {
		listener = tls.NewListener(listener, options.TLS)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Answer gives the next messages these codes, in place of 250.
func (s *Server) Answer(codes ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.codes = codes
}

// Mails lists the tries for a recipient whose body holds a text, oldest first.
func (s *Server) Mails(to, text string) []Mail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.mails), func(m Mail) bool { return !slices.Contains(m.To, to) || !strings.Contains(m.Body, text) })
}

type session struct {
	*Server
	conn     *smtp.Conn
	signedIn bool
	mail     Mail
}

func (s *session) AuthMechanisms() []string { return strings.Fields(s.options.Mechanism) }

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != s.options.Mechanism {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	if mechanism == sasl.Login {
		return &login{check: s.check}, nil
	}
	return sasl.NewPlainServer(func(_, user, password string) error { return s.check(user, password) }), nil
}

// check repeats a wrong password, as a careless server might.
func (s *session) check(user, password string) error {
	if s.signedIn = user == User && password == Password; !s.signedIn {
		return &smtp.SMTPError{Code: 535, Message: "no such login: " + password}
	}
	return nil
}

type login struct {
	check func(user, password string) error
	given []string
}

func (l *login) Next(response []byte) (challenge []byte, done bool, _ error) {
	if response != nil {
		l.given = append(l.given, string(response))
	}
	if prompts := []string{"Username:", "Password:"}; len(l.given) < len(prompts) {
		return []byte(prompts[len(l.given)]), false, nil
	}
	return nil, true, l.check(l.given[0], l.given[1])
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if s.options.Mechanism != "" && !s.signedIn {
		return smtp.ErrAuthRequired
	}
	s.mail.From = from
	_, s.mail.Encrypted = s.conn.TLSConnectionState()
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mail.To = append(s.mail.To, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mail.Header, s.mail.Body, s.mail.Code = message.Header, string(body), 250
	if len(s.codes) > 0 {
		s.mail.Code, s.codes = s.codes[0], s.codes[1:]
		err = &smtp.SMTPError{Code: s.mail.Code, Message: "not this one"}
	}
	s.mails = append(s.mails, s.mail)
	return err
}

func (s *session) Reset()        { s.mail = Mail{} }
func (s *session) Logout() error { return nil }
