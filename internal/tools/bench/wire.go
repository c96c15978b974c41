package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/events"
)

// patience is for what takes milliseconds, unless the machine is very busy.
const patience = time.Minute

// body appends a request's JSON. No value in an order here needs escaping.
type body func([]byte, *order) []byte

func intentBody(b []byte, o *order) []byte {
	return join(b, `{"work":"`, o.work, `","tool":"`+claimedTool+`","arguments":`+arguments+`}`)
}

func approvalBody(b []byte, o *order) []byte { return join(b, `{"digest":"`, o.Digest, `"}`) }

func claimBody(b []byte, o *order) []byte {
	b = join(b, `{"claim_token":"`, o.ClaimToken, `","attempt":"`, o.work, `","work":"`, o.work, `","tool":"`+claimedTool+`","arguments":`)
	return append(append(b, o.Arguments...), '}')
}

func outcomeBody(b []byte, o *order) []byte {
	return join(b, `{"attempt":"`, o.work, `","status":"CONFIRMED"}`)
}

func join(b []byte, parts ...string) []byte {
	for _, part := range parts {
		b = append(b, part...)
	}
	return b
}

// read decodes what later steps need from the first answer, and only the status from the others.
func (o *order) read(answer []byte) error {
	if o.ID == "" {
		return json.Unmarshal(answer, o)
	}
	var brief struct {
		Status events.Status `json:"status"`
	}
	err := json.Unmarshal(answer, &brief)
	o.Status = brief.Status
	return err
}

// httpConn is one caller's HTTP/1.1 connection. net/http's client would take
// much of the cores that are being measured.
type httpConn struct {
	net.Conn
	reader       *bufio.Reader
	body, output []byte
	answer       bytes.Buffer
}

func dialHTTP(ctx context.Context, url string) (*httpConn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return &httpConn{Conn: conn, reader: bufio.NewReader(conn)}, nil
}

func overHTTP(url string) dialer {
	return func(ctx context.Context, a *account) (caller, error) {
		c, err := dialHTTP(ctx, url)
		if err != nil {
			return caller{}, err
		}
		return fourSteps(&a.finished, c.post(a.agent, "/v1/orders", "", intentBody), c.approve(a),
			c.post(a.agent, "/v1/orders/", "/claim", claimBody), c.post(a.agent, "/v1/orders/", "/outcome", outcomeBody)), nil
	}
}

func (c *httpConn) approve(a *account) request {
	return c.post(a.operator, "/v1/orders/", "/approve", approvalBody)
}

// post puts the order's id, once it has one, between two parts of a path.
func (c *httpConn) post(from member, before, after string, write body) request {
	head := after + c.head(from)
	return func(_ context.Context, o *order) error {
		c.body = write(c.body[:0], o)
		if err := c.exchange(before+o.ID, head); err != nil {
			return err
		}
		return o.read(c.answer.Bytes())
	}
}

// head is all of a request between its path and its length.
func (c *httpConn) head(from member) string {
	return " HTTP/1.1\r\nHost: " + c.RemoteAddr().String() + "\r\nAuthorization: Bearer " + from.token +
		"\r\nContent-Type: application/json\r\nContent-Length: "
}

// exchange posts c.body, and leaves a successful answer in c.answer.
func (c *httpConn) exchange(path, head string) error {
	c.output = join(c.output[:0], "POST ", path, head, strconv.Itoa(len(c.body)), "\r\n\r\n")
	c.output = append(c.output, c.body...)
	if _, err := c.Write(c.output); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.answer.Reset()
	if _, err := c.answer.ReadFrom(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return fmt.Errorf("the server answered %s: %s", response.Status, &c.answer)
	}
	return nil
}

// overNATS gives an account's callers one connection between them, to the
// embedded broker or else the outside one. Operators are not served over NATS,
// so the approval goes over HTTP.
func overNATS(httpURL, embedded, outside string) dialer {
	conns := map[*account]*nats.Conn{}
	return func(ctx context.Context, a *account) (_ caller, err error) {
		if conns[a] == nil {
			if conns[a], err = dialNATS(embedded, outside, a.agent.token); err != nil {
				return caller{}, err
			}
			context.AfterFunc(ctx, conns[a].Close)
		}
		operator, err := dialHTTP(ctx, httpURL)
		if err != nil {
			return caller{}, err
		}
		c := &natsCaller{conn: conns[a]}
		if outside != "" {
			c.message.Header = nats.Header{"Authorization": {"Bearer " + a.agent.token}}
		}
		return fourSteps(&a.finished, c.ask("countersign.intents", "", intentBody), operator.approve(a),
			c.ask("countersign.orders.", ".claim", claimBody), c.ask("countersign.orders.", ".outcome", outcomeBody)), nil
	}
}

func dialNATS(embedded, outside, token string) (*nats.Conn, error) {
	if outside != "" {
		token = ""
	}
	return nats.Connect(cmp.Or(outside, embedded), nats.Token(token), nats.Timeout(patience))
}

type natsCaller struct {
	conn    *nats.Conn
	message nats.Msg
}

func (c *natsCaller) ask(before, after string, write body) request {
	return func(_ context.Context, o *order) error {
		c.message.Subject, c.message.Data = before+o.ID+after, write(c.message.Data[:0], o)
		reply, err := c.conn.RequestMsg(&c.message, patience)
		if err != nil {
			return fmt.Errorf("ask %s: %w", c.message.Subject, err)
		}
		if reply.Header.Get("Nats-Service-Error") != "" {
			return fmt.Errorf("the server answered %s", reply.Data)
		}
		return o.read(reply.Data)
	}
}
