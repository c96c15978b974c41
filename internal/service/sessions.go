package service

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	sessionLife = 7 * 24 * time.Hour
	pathDigits  = 32
)

// A ticket is "ACCOUNT.CREDENTIAL.NONCE.EXPIRY.SEAL". The seal covers its
// purpose too, so that a link is no session. Nothing stores it, so it outlives
// a restart and works on every server. A cookie sealed for "session" went to
// every port of its host, so that purpose must never be honoured.
const forLink, forSession = "link", "scoped-session"

// Session is a signed-in browser.
type Session struct {
	*Caller
	// Cookie is the secret that the browser presents.
	Cookie    string
	ExpiresAt time.Time
	// FormToken is a second secret, for the session's own forms to carry.
	FormToken string
	// PathSecret is a third, for the addresses of its pages. It opens nothing without the cookie.
	PathSecret string
	ticket     decide.Ticket
}

// SignIn starts a session for a token's holder.
func (s *Service) SignIn(ctx context.Context, token string) (*Session, error) {
	caller, err := s.Authenticate(ctx, token)
	if err != nil {
		return nil, err
	}
	return caller.StartSession(ctx)
}

// StartSession signs in a caller whose credential has just been verified, in
// whatever way. It refuses a role that may not sign in.
func (c *Caller) StartSession(ctx context.Context) (*Session, error) {
	cookie, _ := c.issueTicket(forSession, sessionLifeOf(c.credential))
	return c.service.Session(ctx, cookie)
}

func sessionLifeOf(c projections.Credential) time.Duration {
	if c.Identity.Provider == decide.SignOnProvider {
		return signOnLife
	}
	return sessionLife
}

// Session finds the session of a cookie. It ends with its credential.
func (s *Service) Session(ctx context.Context, cookie string) (*Session, error) {
	caller, ticket, err := s.checkTicket(ctx, forSession, cookie)
	if err != nil {
		return nil, err
	}
	return &Session{
		Caller: caller, Cookie: cookie, ExpiresAt: ticket.ExpiresAt, ticket: ticket,
		FormToken: caller.tenant.Keyring.Seal("form", cookie), PathSecret: caller.tenant.Keyring.Seal("path", cookie)[:pathDigits],
	}, nil
}

// SignOut ends the session everywhere, copies of its cookie included.
func (s *Session) SignOut(ctx context.Context) error {
	_, err := s.tenant.Ledger.Do(ctx, ledger.Command{Decide: func(state *decide.State) ([]events.Event, error) { return decide.UseTicket(state, s.ticket) }})
	return err
}

func (c *Caller) issueTicket(purpose string, life time.Duration) (string, decide.Ticket) {
	now := c.tenant.Ledger.Now()
	if ends := c.credential.ExpiresAt; !ends.IsZero() {
		life = min(life, ends.Sub(now))
	}
	ticket := decide.Ticket{Actor: c.actor(), Nonce: fmt.Sprintf("%s-%d", rand.Text(), now.UnixMilli()), ExpiresAt: now.Add(life).Truncate(time.Second), IssuedAt: now}
	return c.tenant.sealTicket(purpose, ticket), ticket
}

func (t *tenant) sealTicket(purpose string, ticket decide.Ticket) string {
	body := fmt.Sprintf("%s.%s.%s.%d", t.Name, ticket.Actor, ticket.Nonce, ticket.ExpiresAt.Unix())
	return body + "." + t.Keyring.Seal(purpose, body)
}

func (s *Service) checkTicket(ctx context.Context, purpose, text string) (*Caller, decide.Ticket, error) {
	t, ticket, err := s.readTicket(ctx, purpose, text)
	if err != nil {
		return nil, ticket, err
	}
	caller := &Caller{service: s, tenant: t, life: context.Background()}
	err = t.lookUp(ctx, func(state *decide.State) (err error) {
		caller.credential, err = decide.CheckTicket(state, ticket)
		return err
	})
	return caller, ticket, err
}

func (s *Service) readTicket(ctx context.Context, purpose, text string) (*tenant, decide.Ticket, error) {
	parts := strings.Split(text, ".")
	if len(parts) != 5 {
		return nil, decide.Ticket{}, decide.ErrTicketVoid
	}
	t, err := s.tenant(ctx, parts[0])
	if err != nil {
		return nil, decide.Ticket{}, err
	}
	expiry, err := strconv.ParseInt(parts[3], 10, 64)
	if err != nil || !hmac.Equal([]byte(parts[4]), []byte(t.Keyring.Seal(purpose, strings.Join(parts[:4], ".")))) {
		return nil, decide.Ticket{}, decide.ErrTicketVoid
	}
	return t, decide.Ticket{Actor: decide.Actor(parts[1]), Nonce: parts[2], ExpiresAt: time.Unix(expiry, 0).UTC(), IssuedAt: issuedAt(parts[2])}, nil
}

// issuedAt reads the time with which a nonce ends.
func issuedAt(nonce string) time.Time {
	_, digits, _ := strings.Cut(nonce, "-")
	if milliseconds, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return time.UnixMilli(milliseconds)
	}
	return time.Time{}
}
