package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// Head is how far an account's log has reached.
type Head struct {
	Account   string `json:"account"`
	Sequence  uint64 `json:"sequence"`
	Hash      string `json:"hash" doc:"The SHA-256 of the last commit."`
	PublicKey string `json:"public_key" doc:"The Ed25519 key that signs the log, in base64."`
}

// String gives SEQUENCE:HASH.
func (h Head) String() string { return fmt.Sprintf("%d:%s", h.Sequence, h.Hash) }

// Head returns the end of the log, as the server reports it.
func (c *Client) Head(ctx context.Context) (Head, error) {
	return call[Head](ctx, c, request{method: http.MethodGet, path: []string{"log", "head"}})
}

// Export writes the log to w, a line of JSON a message, up to where it stood
// when the request began. After an error, what was written is not the whole log.
func (c *Client) Export(ctx context.Context, w io.Writer) error {
	return c.download(ctx, w, "log", "export")
}

// Backup writes every account's log to w, as `countersign restore` reads it. It
// needs an admin of the default account. After an error, what was written is no backup.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.download(ctx, w, "backup", "backup")
}

// download copies a route's lines to w, and fails unless all that were promised came.
func (c *Client) download(ctx context.Context, w io.Writer, route, what string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(answerTimeout, func() { cancel(errors.New("the server fell silent")) })
	defer silence.Stop()
	response, err := c.openStream(ctx, request{method: http.MethodGet, path: []string{route}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	promised, err := strconv.ParseUint(response.Header.Get("Countersign-Sequence"), 10, 64)
	if err != nil {
		return fmt.Errorf("the answer from %s is not a %s; check the URL", c.base, route)
	}
	body := &lineCounter{source: response.Body, silence: silence}
	if _, err = io.Copy(w, body); err == nil && body.lines != promised {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("the %s stopped after %d of %d lines, so it is not the whole %s; see the server's messages, and try again: %w",
			what, body.lines, promised, route, err)
	}
	return nil
}

// lineCounter runs its timer only while it waits for the source, so that a
// slow consumer is not taken for a silent server.
type lineCounter struct {
	source  io.Reader
	silence *time.Timer
	lines   uint64
}

func (l *lineCounter) Read(p []byte) (int, error) {
	l.silence.Reset(answerTimeout)
	defer l.silence.Stop()
	n, err := l.source.Read(p)
	l.lines += uint64(bytes.Count(p[:n], []byte{'\n'}))
	return n, err
}
