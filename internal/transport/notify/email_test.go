package notify_test

import (
	"crypto/tls"
	"encoding/pem"
	"maps"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/mailtest"
)

const (
	lucysMail = "lucy@shop.example"

	mailEntry = `{email: "${SMTP}", from: "Shop Approvals <countersign@shop.example>"}`
	withMail  = "notify: [" + mailEntry + "]"
)

// trusted has a certificate for 127.0.0.1, which is this process's only root.
var trusted *tls.Config

func TestMain(m *testing.M) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	trusted = &tls.Config{Certificates: issuer.TLS.Certificates}
	dir := must(os.MkdirTemp("", "roots"))
	defer os.RemoveAll(dir)
	roots := filepath.Join(dir, "roots.pem")
	must(0, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	must(0, os.Setenv("SSL_CERT_FILE", roots))
	m.Run()
}

func mailServer(t *testing.T) *mailtest.Server {
	post := mailtest.Start(t, mailtest.Options{})
	t.Setenv("SMTP", "smtp://"+post.Address)
	return post
}

func openWithMail(t *testing.T, more string) *site {
	s := open(t, withMail+more)
	s.identify("lucy", "email:"+lucysMail)
	return s
}

// mails waits for some tries at mail to lucy that holds a text.
func (s *site) mails(post *mailtest.Server, text string, count int) []mailtest.Mail {
	s.Helper()
	s.await(func() bool { return len(post.Mails(lucysMail, text)) >= count })
	return post.Mails(lucysMail, text)
}

func TestMailLeadsToThePageAndAnAgentAddsNoHeaderOrRecipient(t *testing.T) {
	post := mailServer(t)
	s := open(t, "  post: {describe: 'Post {{args.text}}'}\n"+withMail+offering+"\nzone: Asia/Tokyo")
	s.identify("lucy", "email:"+lucysMail)
	order := s.propose("post", `{"text":"é\r\nBcc: eve@evil.example\r\n\r\n.\r\nRCPT TO:<eve@evil.example>"}`)
	got := s.mails(post, order.ID, 1)[0]
	assert.Equal(t, []string{lucysMail}, got.To)
	assert.Equal(t, "countersign@shop.example", got.From)
	assert.ElementsMatch(t, strings.Fields("From To Subject Date Message-Id Auto-Submitted Mime-Version Content-Type Content-Transfer-Encoding"), slices.Collect(maps.Keys(got.Header)))
	assert.Equal(t, "Approve 0.00 USD? (order "+order.ID[:8]+")", got.Header.Get("Subject"))
	assert.Contains(t, got.Body, "\r\nhttps://inbox.example/orders/"+order.ID+"\r\n", "the link has no key in it")
	assert.Regexp(t, `\n│ What: Post é.*Bcc: eve@evil.example.*RCPT TO`, got.Body)
	assert.Regexp(t, `Answer by: .* JST`, got.Body)
	assert.Empty(t, post.Mails("eve@evil.example", ""))

	assert.NotContains(t, s.mails(post, s.propose("write", `{"content":"my diary"}`).ID, 1)[0].Body, "diary")
	assert.Contains(t, s.mails(post, s.askFor("100", "args.n < 3").URL, 1)[0].Body, "args.n < 3")
}

func TestMailIsEncryptedAndSignedIn(t *testing.T) {
	for scheme, options := range map[string]mailtest.Options{
		"smtp":  {TLS: trusted, Mechanism: "LOGIN"},
		"smtps": {TLS: trusted, Mechanism: "PLAIN", Implicit: true},
	} {
		t.Run(scheme, func(t *testing.T) {
			post := mailtest.Start(t, options)
			t.Setenv("SMTP", (&url.URL{Scheme: scheme, User: url.UserPassword(mailtest.User, mailtest.Password), Host: post.Address}).String())
			s := openWithMail(t, "")
			assert.True(t, s.mails(post, s.propose("pay", `{}`).ID, 1)[0].Encrypted)
		})
	}
}

func TestAMailServerThatIsSetUpWronglyIsAnAlarmWithNoPassword(t *testing.T) {
	post := mailtest.Start(t, mailtest.Options{TLS: trusted, Mechanism: "PLAIN"})
	for want, address := range map[string]string{
		"did not take the user and password: 535": "smtp://mailer:token-for-tests@" + post.Address,
		"did not take the sender":                 "smtp://" + post.Address + "?tls=off",
		"certificate":                             "smtp://" + strings.Replace(post.Address, "127.0.0.1", "localhost", 1),
		"write / as %2F":                          "smtp://mailer:a/token-for-tests@" + post.Address,
	} {
		t.Run(want, func(t *testing.T) {
			t.Setenv("SMTP", address)
			s := openWithMail(t, "")
			s.propose("pay", `{}`)
			alarm := s.undelivered(s.Admin)
			assert.Contains(t, alarm, want)
			assert.NotContains(t, alarm, "token-for-tests")
		})
	}
	assert.Empty(t, post.Mails(lucysMail, ""))
}

func TestMailIsTriedAgainWithItsIDAfterA4xxAndNotAfterA5xx(t *testing.T) {
	post := mailServer(t)
	post.Answer(451, 452)
	s := openWithMail(t, "")
	tries := s.mails(post, s.propose("pay", `{"n":1}`).ID, 3)
	assert.Equal(t, 250, tries[2].Code)
	assert.Equal(t, tries[0].Header.Get("Message-Id"), tries[2].Header.Get("Message-Id"))

	post.Answer(550)
	refused := s.propose("pay", `{"n":2}`)
	assert.Contains(t, s.undelivered(s.Admin), "550")
	s.install(withMail + "\n# which begins a round")
	next := s.mails(post, s.propose("pay", `{"n":3}`).ID, 1)[0]
	assert.NotEqual(t, tries[0].Header.Get("Message-Id"), next.Header.Get("Message-Id"))
	assert.Len(t, post.Mails(lucysMail, refused.ID), 1)

	s.Clock.Advance(time.Hour)
	assert.Equal(t, 250, s.mails(post, refused.ID, 2)[1].Code, "the question is still open")
}

func TestAMailServerThatNeverAnswersHoldsUpNothing(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	t.Setenv("SMTP", "smtp://"+silent.Addr().String())
	s := open(t, `notify: [{telegram: "${BOT}"}, `+mailEntry+"]")
	s.identify("lucy", "email:"+lucysMail)
	order, unanswered := s.propose("pay", `{"n":1}`), s.propose("pay", `{"n":2}`)
	defer must(silent.Accept()).Close()
	s.press(s.message(lucy, order.ID), "Approve")
	s.claim(order)
	require.Equal(t, events.StatusSending, s.read(order).Status)

	post := mailServer(t)
	s.Restart()
	s.mails(post, unanswered.ID, 1)
	assert.Empty(t, post.Mails(lucysMail, order.ID))
}

func TestATenantsMailCannotReachThisMachine(t *testing.T) {
	post := mailServer(t)
	s := open(t, "")
	admin := s.tenant(withMail, "SMTP", "smtp://"+post.Address)
	must(admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: "email:" + lucysMail}))
	s.propose("pay", `{}`)
	s.await(func() bool { return len(post.Mails(lucysMail, ""))+len(must(admin.Alarms(t.Context())).Alarms) > 0 })
	require.Empty(t, post.Mails(lucysMail, ""))
	assert.Contains(t, s.undelivered(admin), "--tenants-reach")
}
