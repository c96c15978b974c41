package client

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
)

// Record returns one record.
func (c *Client) Record(ctx context.Context, kind, name string) (Record, error) {
	return c.record(ctx, name, recordRequest(http.MethodGet, kind, name, ""))
}

// Records returns one page of the records of a kind. An empty cursor asks for
// the first page, and a limit of 0 for the server's default.
func (c *Client) Records(ctx context.Context, kind, cursor string, limit int) (RecordPage, error) {
	return c.SearchRecords(ctx, kind, "", cursor, limit)
}

// SearchRecords is [Client.Records] for those that have each of some words in their
// name or value. A page may be short, or empty, and still have a Next.
func (c *Client) SearchRecords(ctx context.Context, kind, search, cursor string, limit int) (RecordPage, error) {
	return call[RecordPage](ctx, c, request{method: http.MethodGet, path: []string{"records", kind},
		query: map[string]string{"search": search, "cursor": cursor, "limit": unlessZero(limit)}})
}

// PutRecord creates or replaces a record. If record.ETag is set, the stored
// record must still have it.
func (c *Client) PutRecord(ctx context.Context, kind string, record Record) (Record, error) {
	r := recordRequest(http.MethodPut, kind, record.Name, record.ETag)
	r.body = []byte(record.Value)
	return c.record(ctx, record.Name, r)
}

// PatchRecord merges patch.Value into a record, as RFC 7396 describes, and
// returns the result. If patch.ETag is set, the stored record must still have it.
func (c *Client) PatchRecord(ctx context.Context, kind string, patch Record) (Record, error) {
	r := recordRequest(http.MethodPatch, kind, patch.Name, patch.ETag)
	r.body = []byte(patch.Value)
	return c.record(ctx, patch.Name, r)
}

// DeleteRecord removes a record. If etag is set, the record must still have it.
func (c *Client) DeleteRecord(ctx context.Context, kind, name, etag string) error {
	_, _, err := c.read(ctx, recordRequest(http.MethodDelete, kind, name, etag))
	return err
}

func recordRequest(method, kind, name, etag string) request {
	return request{method: method, path: []string{"records", kind, name}, header: map[string]string{"If-Match": etag}}
}

func (c *Client) record(ctx context.Context, name string, r request) (Record, error) {
	body, etag, err := c.read(ctx, r)
	if err != nil {
		return Record{}, err
	}
	if !jsontext.Value(body).IsValid() {
		return Record{}, fmt.Errorf("the answer from %s is not a record; check the URL", c.base)
	}
	return Record{Name: name, Value: events.JSON(bytes.TrimSpace(body)), ETag: etag}, nil
}
