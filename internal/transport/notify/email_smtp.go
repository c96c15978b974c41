package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/smtp"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"time"
)

// mailTimeout bounds a whole exchange. Servers pause before they greet, and scan before they accept.
const mailTimeout = time.Minute

var mailPorts = map[string]string{"smtp": "587", "smtps": "465"}

// mailServer is what an SMTP address says.
type mailServer struct {
	host, port     string
	user, password string
	// implicit has TLS begin at once, and plain never. Otherwise it begins with STARTTLS.
	implicit, plain bool
}

// parseMailServer never quotes the address, which holds a password.
func parseMailServer(address string) (mailServer, error) {
	u, err := url.Parse(address)
	if err != nil || mailPorts[u.Scheme] == "" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.Fragment != "" || u.RawQuery != "" && u.RawQuery != "tls=off" {
		return mailServer{}, errors.New("is not smtp://USER:PASSWORD@HOST:PORT, or the same with smtps; in a password write / as %2F, ? as %3F, # as %23 and % as %25")
	}
	s := mailServer{host: u.Hostname(), port: cmp.Or(u.Port(), mailPorts[u.Scheme]), user: u.User.Username(), plain: u.RawQuery != ""}
	s.password, _ = u.User.Password()
	if s.implicit = u.Scheme == "smtps" || s.port == mailPorts["smtps"]; s.implicit && s.plain {
		return s, errors.New("has tls=off, but smtps and port 465 are always encrypted; remove it")
	}
	return s, nil
}

// submit hands a message to the server. A 5xx is a refusal, and a 4xx is not.
func (m *mailbox) submit(ctx context.Context, use Secrets, address string, message []byte) error {
	server, err := parseMailServer(address)
	if err != nil {
		return &failure{text: fmt.Sprintf("the secret %s %v", m.secret, err), refused: true}
	}
	if server.password != "" {
		use.Add(server.password)
	}
	ctx, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	conn, err := m.Transport.DialContext(ctx, "tcp", net.JoinHostPort(server.host, server.port))
	if err != nil {
		return m.safely(use, err)
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	if err = server.exchange(conn, domainOf(m.from), m.from.Address, m.to, message); err == nil {
		return nil
	}
	f := m.safely(use, err)
	answer, _ := errors.AsType[*textproto.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	f.refused = answer != nil && answer.Code/100 == 5 || untrusted || errors.Is(err, errNoTLS) || errors.Is(err, errPasswordInClear)
	return f
}

var (
	errNoTLS           = errors.New("the mail server does not offer STARTTLS; use its smtps port or, for a relay on a network that you trust, end the address with ?tls=off")
	errPasswordInClear = errors.New("a password is not sent to another machine unencrypted; remove it, or ?tls=off")
)

func (s mailServer) exchange(conn net.Conn, hello, from, to string, message []byte) error {
	client, err := s.open(conn, hello)
	if err != nil {
		return err
	}
	if err := client.Mail(from); err != nil {
		return fmt.Errorf("the mail server did not take the sender: %w", err)
	}
	if err := client.Rcpt(to); err != nil {
		return fmt.Errorf("the mail server did not take the recipient: %w", err)
	}
	data, err := client.Data()
	if err == nil {
		_, err = data.Write(message)
	}
	if err == nil {
		err = data.Close()
	}
	if err != nil {
		return fmt.Errorf("the mail server did not take the message: %w", err)
	}
	_ = client.Quit() // it has the message
	return nil
}

// open greets the server, encrypts and signs in. Only on this machine may it do without TLS unasked.
func (s mailServer) open(conn net.Conn, hello string) (*smtp.Client, error) {
	peer, _ := conn.RemoteAddr().(*net.TCPAddr)
	local, settings := peer != nil && peer.IP.IsLoopback(), &tls.Config{ServerName: s.host, MinVersion: tls.VersionTLS12}
	if s.implicit {
		conn = tls.Client(conn, settings)
	}
	client, err := smtp.NewClient(conn, s.host)
	if err == nil {
		err = client.Hello(hello)
	}
	if err != nil {
		return nil, fmt.Errorf("the mail server did not greet: %w", err)
	}
	switch offered, _ := client.Extension("STARTTLS"); {
	case s.implicit:
	case s.plain && !local && s.user != "":
		err = errPasswordInClear
	case s.plain:
	case offered:
		err = client.StartTLS(settings)
	case !local:
		err = errNoTLS
	}
	if err != nil || s.user == "" {
		return client, err
	}
	if err := client.Auth(&mailAuth{server: s}); err != nil {
		return nil, fmt.Errorf("the mail server did not take the user and password: %w", err)
	}
	return client, nil
}

func (s mailServer) plainCredentials() string { return "\x00" + s.user + "\x00" + s.password }

// mailAuth is PLAIN, or LOGIN for a server that has only that, as Exchange has.
type mailAuth struct {
	server  mailServer
	answers []string
}

func (a *mailAuth) Start(offer *smtp.ServerInfo) (string, []byte, error) {
	if slices.Contains(offer.Auth, "LOGIN") && !slices.Contains(offer.Auth, "PLAIN") {
		a.answers = []string{a.server.user, a.server.password}
		return "LOGIN", nil, nil
	}
	return "PLAIN", []byte(a.server.plainCredentials()), nil
}

func (a *mailAuth) Next(_ []byte, more bool) ([]byte, error) {
	if !more {
		return nil, nil
	}
	if len(a.answers) == 0 {
		return nil, errors.New("it asked for more")
	}
	answer := a.answers[0]
	a.answers = a.answers[1:]
	return []byte(answer), nil
}
