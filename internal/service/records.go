package service

import (
	"cmp"
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// maxRecordPageBytes ends a page of large records early.
const maxRecordPageBytes = 4 << 20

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
	limit, err := pageSize(limit)
	if err != nil {
		return client.RecordPage{}, err
	}
	page, err := get(ctx, c, decide.ToReadRecords, func(s *decide.State) client.RecordPage { return recordPage(s, kind, cursor, limit) })
	for i, record := range page.Records {
		page.Records[i] = presentRecord(record.Name, record.Value)
	}
	return page, err
}

func recordPage(s *decide.State, kind, cursor string, limit int) client.RecordPage {
	page, size := client.RecordPage{Records: []client.Record{}}, 0
	for name, value := range s.Records(kind, cursor) {
		if len(page.Records) == limit || size > maxRecordPageBytes {
			page.Next = page.Records[len(page.Records)-1].Name
			break
		}
		page.Records, size = append(page.Records, client.Record{Name: name, Value: value}), size+len(value)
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
