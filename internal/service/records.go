package service

import (
	"cmp"
	"context"
	"iter"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	// maxRecordPageBytes ends a page of large records early.
	maxRecordPageBytes = 4 << 20
	// maxSearchedBytes ends a page that few records match, so that its cost has a bound however many there are.
	maxSearchedBytes = 12 << 20
	maxRecordSearch  = 256
)

type recordRule = func(*decide.State, decide.Actor, decide.RecordChange) ([]events.Event, error)

// Record returns one record.
func (c *Caller) Record(ctx context.Context, kind, name string) (client.Record, error) {
	var value events.JSON
	_, err := c.read(ctx, decide.ToReadRecords, func(s *decide.State) (err error) {
		value, err = decide.FindRecord(s, kind, name)
		return err
	})
	return presentRecord(name, value), err
}

// Records lists the records of a kind by name, from after the cursor.
func (c *Caller) Records(ctx context.Context, kind, cursor string, limit int) (client.RecordPage, error) {
	return c.SearchRecords(ctx, kind, "", cursor, limit)
}

// SearchRecords is [Caller.Records] for those that have each of some words in their
// name or value. It reads them outside the loop, and only until the page is full.
func (c *Caller) SearchRecords(ctx context.Context, kind, search, cursor string, limit int) (client.RecordPage, error) {
	limit, err := pageSize(limit)
	if err != nil {
		return client.RecordPage{}, err
	}
	if utf8.RuneCountInString(search) > maxRecordSearch {
		return client.RecordPage{}, refusal.New(refusal.InvalidRequest, "A search has at most %d characters. Give fewer words.", maxRecordSearch)
	}
	records, err := get(ctx, c, decide.ToReadRecords, func(s *decide.State) iter.Seq2[string, events.JSON] { return s.Records(kind, cursor) })
	if err != nil {
		return client.RecordPage{}, err
	}
	return recordPage(records, decide.RecordSearch(search), limit), nil
}

func recordPage(records iter.Seq2[string, events.JSON], sought func(string, events.JSON) bool, limit int) client.RecordPage {
	page := client.RecordPage{Records: []client.Record{}}
	var size, searched int
	var last string
	for name, value := range records {
		matches := sought(name, value)
		if searched > maxSearchedBytes || matches && (len(page.Records) == limit || size > maxRecordPageBytes) {
			page.Next = last
			break
		}
		if last, searched = name, searched+len(name)+len(value); matches {
			page.Records, size = append(page.Records, presentRecord(name, value)), size+len(value)
		}
	}
	return page
}

// PutRecord creates or replaces a record.
func (c *Caller) PutRecord(ctx context.Context, kind, name string, body []byte, ifMatch string) (client.Record, error) {
	return c.writeRecord(ctx, decide.PutRecord, body, decide.RecordChange{Kind: kind, Name: name, IfMatch: ifMatch})
}

// PatchRecord applies a JSON merge patch to a record.
func (c *Caller) PatchRecord(ctx context.Context, kind, name string, body []byte, ifMatch string) (client.Record, error) {
	return c.writeRecord(ctx, decide.PatchRecord, body, decide.RecordChange{Kind: kind, Name: name, IfMatch: ifMatch})
}

// DeleteRecord removes a record.
func (c *Caller) DeleteRecord(ctx context.Context, kind, name, ifMatch string) error {
	_, err := c.tenant.Ledger.Do(ctx, command(c, decide.DeleteRecord, decide.RecordChange{Kind: kind, Name: name, IfMatch: ifMatch}))
	return err
}

func (c *Caller) writeRecord(ctx context.Context, rule recordRule, body []byte, change decide.RecordChange) (client.Record, error) {
	value, invalid := decide.ReadRecord(body)
	if err := cmp.Or(decide.ToWriteRecords.Check(c.credential.Role), invalid); err != nil {
		return client.Record{}, err
	}
	change.Value = value
	write := command(c, rule, change)
	write.Then = func(s *decide.State) { value, _ = s.Record(change.Kind, change.Name) }
	_, err := c.tenant.Ledger.Do(ctx, write)
	return presentRecord(change.Name, value), err
}

func presentRecord(name string, value events.JSON) client.Record {
	return client.Record{Name: name, Value: value, ETag: decide.ETag(string(value))}
}
