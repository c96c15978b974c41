package notify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const (
	maxSlackBytes = 1 << 20
	// pingEvery finds a socket that has died in silence, as behind a router that forgot it.
	pingEvery = 10 * time.Second
	// Slack allows about 50 new sockets a minute.
	connectEvery, connectBurst = 2 * time.Second, 3
	// oldSocketLasts is how long one is still read after Slack has said that it will close it.
	oldSocketLasts = 15 * time.Second
	// maxPressesAtOnce keeps one slow approval from costing the others Slack's three seconds.
	maxPressesAtOnce = 32
)

// envelope is a message on the socket.
type envelope struct {
	Type string `json:"type"`
	// ID is set on one that must be acknowledged.
	ID      string         `json:"envelope_id"`
	Payload jsontext.Value `json:"payload"`
	// Connections is how many the app has, and is set on hello.
	Connections int `json:"num_connections"`
}

// listen keeps a socket open until ctx ends. Slack replaces each after some hours, and
// warns first, so the next is opened while the last is still read.
func (s *slackApp) listen(ctx context.Context) {
	var sockets sync.WaitGroup
	defer sockets.Wait()
	for pace, first := rate.NewLimiter(rate.Every(connectEvery), connectBurst), true; pace.Wait(ctx) == nil; first = false {
		var socket *websocket.Conn
		s.channel.retrier.persist(ctx, func() (err error) { socket, err = s.connect(ctx, first); return err })
		if socket == nil {
			return
		}
		ending := make(signal, 1)
		sockets.Go(func() { s.serve(ctx, socket, ending) })
		ending.wait(ctx)
	}
}

// connect returns once Slack has said hello.
func (s *slackApp) connect(ctx context.Context, first bool) (*websocket.Conn, error) {
	opened, err := s.call(ctx, s.appToken, "apps.connections.open", object{})
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(opened.URL)
	if err != nil || address.Scheme != "wss" && (address.Scheme != "ws" || !strings.HasPrefix(s.api, "http:")) {
		return nil, &failure{text: "apps.connections.open did not answer with a wss address"}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, opened.URL, &websocket.DialOptions{HTTPClient: s.http}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, s.safely(s.use, err) // which leaves out the address, and so its ticket
	}
	socket.SetReadLimit(maxSlackBytes)
	hello, err := readEnvelope(ctx, socket)
	if err == nil && hello.Type != "hello" {
		err = errors.New("turn on Socket Mode in the app's settings")
	}
	if err != nil {
		_ = socket.CloseNow()
		return nil, s.safely(s.use, fmt.Errorf("the socket opened with no hello: %w", err))
	}
	if first && hello.Connections > 1 {
		s.channel.log.Warn("the Slack app has other connections; if another program holds them, it takes some of the operators' presses", "connections", hello.Connections)
	}
	return socket, nil
}

// readEnvelope gives an empty one for a message that cannot be read.
func readEnvelope(ctx context.Context, socket *websocket.Conn) (e envelope, _ error) {
	_, data, err := socket.Read(ctx)
	if err != nil || json.Unmarshal(data, &e, jsontext.AllowInvalidUTF8(true)) != nil {
		return envelope{}, err
	}
	return e, nil
}

// serve reads a socket until it closes, and raises ending once another is needed.
// A press that has been read is dealt with, whatever becomes of the socket.
func (s *slackApp) serve(ctx context.Context, socket *websocket.Conn, ending signal) {
	var presses errgroup.Group
	presses.SetLimit(maxPressesAtOnce)
	reading, stop := context.WithCancel(ctx)
	defer concurrent.Spawn(reading, func(ctx context.Context) { keepAlive(ctx, socket, pingEvery); stop() })()
	defer stop()
	for {
		e, err := readEnvelope(reading, socket)
		if err != nil {
			break
		}
		if e.Type == "disconnect" {
			ending.raise()
			time.AfterFunc(oldSocketLasts, stop)
		} else if e.ID != "" {
			presses.Go(func() error { s.answer(ctx, socket, e); return nil })
		}
	}
	ending.raise()
	_ = socket.CloseNow()
	_ = presses.Wait()
}

// keepAlive returns once a ping goes unanswered.
func keepAlive(ctx context.Context, socket *websocket.Conn, every time.Duration) {
	for err := error(nil); err == nil && concurrent.Sleep(ctx, every); {
		brief, cancel := context.WithTimeout(ctx, every)
		err = socket.Ping(brief)
		cancel()
	}
}
