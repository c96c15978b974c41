package service

import (
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/projector"
)

// narrow adds a filter's label and times to a query.
func narrow(query *projector.Query, filter client.OrderFilter, zone *time.Location) (err error) {
	query.Settled, query.Flagged = filter.Settled, filter.Flagged
	if filter.Label != "" {
		if query.Label, query.Value, err = policy.ParseLabel(filter.Label); err != nil {
			return err
		}
	}
	if query.Since, err = readBound("since", filter.Since, 0, zone); err != nil {
		return err
	}
	if query.Until, err = readBound("until", filter.Until, 1, zone); err != nil {
		return err
	}
	if !query.Until.IsZero() && query.Until.Before(query.Since) {
		return refusal.New(refusal.InvalidRequest, "until is before since, so no order could match. Swap them.")
	}
	return nil
}

// readBound takes a day for the start of the day so many days after it.
func readBound(name, text string, days int, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.DateOnly, text)
	if at = dayStart(at.AddDate(0, 0, days), zone); err != nil {
		at, err = time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+")) // a query turns a bare + into a space
	}
	if err != nil {
		return at, refusal.New(refusal.InvalidRequest, "%s is %.60q. Give a day such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z.", name, text)
	}
	// No order is outside these years, and times beyond them would not sort as text.
	return time.Unix(min(max(at.Unix(), 0), 1<<37), int64(at.Nanosecond())), nil
}

// dayStart is when a date, given as midnight in UTC, begins in a zone. The clocks
// may skip that midnight or pass it twice, so it is not always [time.Date]'s answer.
func dayStart(date time.Time, zone *time.Location) time.Time {
	const furthestAhead = 15 * time.Hour
	at := date.Add(-furthestAhead)
	for dateOf(at, zone).Before(date) {
		at = at.Add(15 * time.Minute)
	}
	return at
}

// dateOf is the date that a time has in a zone, as midnight in UTC.
func dateOf(at time.Time, zone *time.Location) time.Time {
	year, month, day := at.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
