package streams

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/events"
)

const (
	signatureHeader = "Countersign-Signature"

	minPayload     = 1 << 20         // the largest commit, with its headers
	requestTimeout = 3 * time.Second // a server that is not the leader says nothing at all
)

// ErrNoLog means that the broker said that it has no stream for the account.
var ErrNoLog = errors.New("the broker has no log")

// Log is one account's stream. It is safe for concurrent use.
type Log struct {
	account string
	// subject is what messages are stored under, and inbound what they are
	// published to. The two differ in a restored log.
	subject, inbound string

	conn   *nats.Conn
	stream jetstream.Stream
	// replicated is set if the stream has a leader that can be deposed.
	replicated bool
	publisher  publisher
}

var accountName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,31}$`)

// CheckAccount reports whether a name can be an account's.
func CheckAccount(name string) error {
	if !accountName.MatchString(name) {
		return fmt.Errorf("%.40q cannot name an account; use 1 to 32 of a-z, 0-9 and '-', starting with a letter or digit", name)
	}
	return nil
}

// Create makes an account's stream, with a copy on each of replicas servers.
// If the stream exists, Create opens it and changes nothing.
func Create(ctx context.Context, nc *nats.Conn, account string, replicas int) (*Log, error) {
	if log, err := Open(ctx, nc, account); !errors.Is(err, ErrNoLog) {
		return log, err
	}
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	_, err = js.CreateStream(ctx, newConfig(account, replicas))
	if mayPass(err) {
		err = passing{err}
	}
	if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil, fmt.Errorf("create stream %s with %d replicas: %w", streamName(account), replicas, err)
	}
	return Open(ctx, nc, account)
}

// Open finds an account's stream, and never makes one. It refuses a stream
// whose settings could lose, drop or rewrite a message, and one that has lost any.
func Open(ctx context.Context, nc *nats.Conn, account string) (*Log, error) {
	if err := errors.Join(CheckAccount(account), checkBroker(nc)); err != nil {
		return nil, err
	}
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	log := &Log{account: account, subject: subjectName(account), conn: nc, publisher: publisher{busy: make(chan struct{}, 1)}}
	if log.stream, err = js.Stream(ctx, streamName(account)); err != nil {
		return nil, log.failed("open", err)
	}
	if err := checkConfig(account, log.stream.CachedInfo().Config); err != nil {
		return nil, err
	}
	if err := checkWhole(account, log.stream.CachedInfo().State); err != nil {
		return nil, err
	}
	log.inbound = log.stream.CachedInfo().Config.Subjects[0]
	log.replicated = log.stream.CachedInfo().Config.Replicas > 1
	return log, nil
}

// checkWhole finds the holes that a reader who starts after them would not.
func checkWhole(account string, state jetstream.StreamState) error {
	if state.Msgs < state.LastSeq {
		return fmt.Errorf("stream %s holds %d of its %d messages, so acknowledged history is missing; restore it from a backup", streamName(account), state.Msgs, state.LastSeq)
	}
	return nil
}

func checkBroker(nc *nats.Conn) error {
	if !nc.IsConnected() {
		return errDisconnected
	}
	if most := nc.MaxPayload(); most < minPayload {
		return fmt.Errorf("the broker takes messages of at most %d bytes; set its max_payload to 1MB or more", most)
	}
	return nil
}

// Last returns the log's last sequence as the stream's leader reports it. In a
// cluster, a leader that was cut off in the last few seconds can report an old
// one. Like [Open], it refuses a stream whose settings are unsafe. Once the log
// has been restored, it fails with [ErrRestored].
func (l *Log) Last(ctx context.Context) (uint64, error) {
	const doing = "find the end of"
	if !l.conn.IsConnected() {
		return 0, l.failed(doing, errDisconnected)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := l.stream.Info(ctx)
	if err != nil {
		return 0, l.failed(doing, err)
	}
	if !hasLeader(info.Cluster) {
		return 0, l.failed(doing, errLeaderless)
	}
	if err := checkConfig(l.account, info.Config); err != nil {
		return 0, err
	}
	if info.Config.Subjects[0] != l.inbound {
		return 0, ErrRestored
	}
	return info.State.LastSeq, nil
}

// failed says what could not be done to which stream.
func (l *Log) failed(doing string, err error) error {
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return fmt.Errorf("%w of account %q", ErrNoLog, l.account)
	case errors.Is(err, nats.ErrNoResponders):
		err = fmt.Errorf("%w; check that the broker has JetStream enabled", err)
	case mayPass(err):
		err = passing{err}
	}
	return fmt.Errorf("%s stream %s: %w", doing, streamName(l.account), err)
}

func streamName(account string) string  { return "COUNTERSIGN_" + account }
func subjectName(account string) string { return "countersign.log." + account }

func newMessage(sequence uint64, header nats.Header, data []byte) events.Message {
	signature, err := base64.StdEncoding.DecodeString(header.Get(signatureHeader))
	if err != nil || len(signature) == 0 {
		signature = nil
	}
	return events.Message{Sequence: sequence, Data: data, Signature: signature}
}

// pauses spaces out tries, at random so that rivals fall out of step.
func pauses(first, longest time.Duration) backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 1. / 3}
}
