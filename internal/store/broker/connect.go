package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	reconnectWait = 200 * time.Millisecond
	pingInterval  = 2 * time.Second // with two unanswered, a hung broker is dropped within six seconds
	writeTimeout  = 5 * time.Second // a blocked write holds up every user of the connection
)

// InboxPrefix is the first token of every inbox on a connection made here.
const InboxPrefix = "_INBOX_countersign"

// Connect reaches an outside broker at one URL, or several joined by commas.
// The first attempt must succeed. From then on the connection reconnects for
// ever, and while it is broken a publish fails at once and is never sent later.
// In a cluster it leaves a server that is cut off from the others.
// NATS_CREDS, NATS_CA, NATS_CERT and NATS_KEY name files, as for the nats tool.
func Connect(urls string, log *slog.Logger) (*nats.Conn, error) {
	hosts, err := hostsOf(urls)
	if err != nil {
		return nil, err
	}
	credentials, err := optionsFromEnvironment()
	if err != nil {
		return nil, err
	}
	nc, err := nats.Connect(urls, append(options(log), credentials...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to the broker at %s: %w; check that it is running, and the URL and credentials", hosts, err)
	}
	go followLeader(nc, log)
	return nc, nil
}

// hostsOf returns the part of each URL that is safe to print. It refuses a
// malformed one itself, since the parser's errors quote passwords.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" || (parsed.User == nil && strings.Contains(text, "@")) {
			return "", errors.New("the broker's URL is malformed; write it as nats://HOST:PORT, and percent-encode any user name and password")
		}
		hosts = append(hosts, parsed.Host)
	}
	return strings.Join(hosts, ", "), nil
}

func options(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.Name("countersign"),
		nats.CustomInboxPrefix(InboxPrefix + "." + rand.Text()),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(2),
		nats.FlusherTimeout(writeTimeout),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Warn("lost the broker; nothing is decided or sent until it is back", "error", err)
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) {
			log.Info("reconnected to the broker", "address", nc.ConnectedAddr())
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Error("the broker reported an error", "error", err)
		}),
	}
}

func optionsFromEnvironment() ([]nats.Option, error) {
	var found []nats.Option
	if file := os.Getenv("NATS_CREDS"); file != "" {
		found = append(found, nats.UserCredentials(file))
	}
	if file := os.Getenv("NATS_CA"); file != "" {
		found = append(found, nats.RootCAs(file))
	}
	certificate, key := os.Getenv("NATS_CERT"), os.Getenv("NATS_KEY")
	if (certificate == "") != (key == "") {
		return nil, errors.New("NATS_CERT and NATS_KEY go together; set both or neither")
	}
	if certificate != "" {
		found = append(found, nats.ClientCert(certificate, key))
	}
	return found, nil
}
