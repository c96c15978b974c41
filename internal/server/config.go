// Package server wires the parts into running processes: the service with its
// broker, an executor alone, or a projector alone.
package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/send/reach"
	"github.com/countersign-ledger/countersign/internal/service"
)

// The defaults of [Config] that a command line should show.
const (
	DefaultMaxOpen = 10_000
	DefaultRate    = 2000
)

const (
	defaultAccount = decide.DefaultAccount
	defaultAdmin   = service.DefaultAdmin
	maxReplicas    = 5 // JetStream's own limit
)

// Config is the flags of a process. Each entry point says which it reads.
type Config struct {
	// Data is the directory for the store, the key, the views, the secrets and admin.token.
	Data   string
	Listen string
	// PolicyFile is installed at the first start, and only compared afterwards.
	PolicyFile string
	// Admin names the first admin.
	Admin string
	// Account is the one for which [RecoverAdmin] makes a token. The default is "default".
	Account   string
	PublicURL string
	// OIDCIssuer and OIDCClient turn single sign-on on. OIDCSecret is empty for a public client.
	OIDCIssuer, OIDCClient, OIDCSecret string
	// TLSCert and TLSKey are PEM files. With them, the server speaks HTTPS only.
	TLSCert, TLSKey string
	// Unencrypted lets Listen without TLS, and NATSListen, be addresses beyond loopback.
	Unencrypted bool
	// NATS is an outside broker's URL. Without it, one is embedded.
	NATS string
	// BrokerSyncs vouches for an outside broker that cannot be shown to sync every write.
	BrokerSyncs bool
	// NATSListen is where the embedded broker listens for agents, if anywhere.
	NATSListen string
	// KeyFile holds the signing key. With an embedded broker it defaults to
	// Data/signing.key, which the first start makes.
	KeyFile    string
	Replicas   int
	NoExecutor bool
	MaxOpen    int
	// TenantsReach is where on this machine and its private networks the other accounts may send.
	TenantsReach reach.Hosts
	// Rate is the requests a second allowed to one credential, or 0 for any number.
	Rate float64
	// SnapshotEvery is 0 but in tests.
	SnapshotEvery int
	Now           func() time.Time
	Log           *slog.Logger
}

// Check refuses settings for [Start] that make no sense together.
func (c Config) Check() error {
	switch {
	case c.Data == "":
		return errors.New("--data is missing; name a directory for the service to keep its files in")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together; give both files, or neither")
	case c.NATS != "" && c.NATSListen != "":
		return errors.New("--nats-listen opens the embedded broker, and with --nats there is none; leave it out, and agents connect to the broker at --nats")
	case !c.Unencrypted && c.TLSCert == "" && beyondLoopback(c.Listen):
		return errors.New("--listen reaches beyond this machine, where tokens and cookies could be read on the way; give --tls-cert and --tls-key, or --unencrypted if only an HTTPS proxy or a private network reaches it")
	case !c.Unencrypted && beyondLoopback(c.NATSListen):
		return errors.New("--nats-listen reaches beyond this machine and has no TLS, so tokens could be read on the way; use --nats with TLS, or give --unencrypted if only a private network reaches it")
	case c.NATS != "" && c.KeyFile == "":
		return errNoKey
	case c.Replicas < 0 || c.Replicas > maxReplicas:
		return fmt.Errorf("--replicas is %d; give 1 to %d", c.Replicas, maxReplicas)
	case c.Replicas > 1 && c.NATS == "":
		return errors.New("--replicas needs a cluster; give its address with --nats")
	case c.MaxOpen < 0:
		return errors.New("--max-open is negative; give 1 or more")
	case !(c.Rate >= 0):
		return errors.New("--rate must be a number of requests a second, or 0 for no limit")
	}
	return cmp.Or(checkPublicURL(c.PublicURL), c.checkSignOn())
}

var errNoKey = errors.New("--nats needs --key, the signing key that all writers share; `countersign key new FILE` makes one")

func checkPublicURL(text string) error {
	u, err := url.Parse(text)
	if text != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		return fmt.Errorf("--public-url is %q; give the address that people use, such as https://approvals.example", text)
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.Listen = cmp.Or(c.Listen, clientflags.DefaultAddress)
	c.Admin = cmp.Or(c.Admin, defaultAdmin)
	c.Account = cmp.Or(c.Account, defaultAccount)
	c.Replicas = cmp.Or(c.Replicas, 1)
	c.MaxOpen = cmp.Or(c.MaxOpen, DefaultMaxOpen)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}
