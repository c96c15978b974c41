package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

const maxEventBytes = 4 << 20 // an event fits one commit, which is under 1 MiB

// Events follows the account's history, starting after the event with an id:
// "" for from now on, and "0" for from the start. Unless the caller breaks, it
// ends with an error, which is the context's once that has ended. To resume,
// call it again with the last id seen.
func (c *Client) Events(ctx context.Context, after string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		if err := c.follow(ctx, after, func(event Event) bool { return yield(event, nil) }); err != nil {
			yield(Event{}, cmp.Or(ctx.Err(), err))
		}
	}
}

// follow returns nil only when visit asks it to stop.
func (c *Client) follow(ctx context.Context, after string, visit func(Event) bool) error {
	r := request{method: http.MethodGet, path: []string{"events"},
		header: map[string]string{"Accept": "text/event-stream", "Last-Event-ID": after}}
	response, err := c.openStream(ctx, r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return fmt.Errorf("the answer from %s is not a stream of events; check the URL", c.base)
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxEventBytes)
	for {
		event, err := nextEvent(lines)
		if err != nil {
			return fmt.Errorf("the stream of events ended: %w", err)
		}
		if !visit(event) {
			return nil
		}
	}
}

// nextEvent reads up to the blank line that ends a message with data. The data
// holds the whole event, so every other field is passed over.
func nextEvent(lines *bufio.Scanner) (Event, error) {
	var data []byte
	for lines.Scan() {
		if value, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			data = append(append(data, value...), '\n')
		}
		if len(data) > maxEventBytes {
			return Event{}, bufio.ErrTooLong
		}
		if len(lines.Bytes()) == 0 && len(data) > 0 {
			var event Event
			err := json.Unmarshal(data, &event)
			return event, err
		}
	}
	return Event{}, cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}
