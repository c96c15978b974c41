package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

// MaxImportRows bounds one piece of an import, and so how long other commands wait for it.
const MaxImportRows = 200

// keptID needs no escaping in a URL, a header, a NATS subject or a command.
var keptID = pattern.Lazy(`\A[A-Za-z0-9][A-Za-z0-9_-]{0,63}\z`)

// "Pending" is in neither list, since it may mean that nobody has approved.
var (
	wordsForApproved = []string{"", "approved", "authorized", "authorised", "reserved", "unsent", "not sent"}
	wordsForSent     = []string{"sent", "sending", "submitted", "dispatched", "placed", "ordered", "unknown", "confirmed", "completed", "paid"}
)

// ImportRow is one order of an earlier system, as its file gives it.
type ImportRow struct {
	// Number is the row's place in its file.
	Number                           int
	Agent, Work, Tool, ID, Call      string
	Amount, Status, ApprovedBy, Note string
	Arguments, Body                  events.JSON
}

// Import is one piece of a file, which [ReadImport] has read.
type Import struct {
	Rows []ImportEntry
	// Pending counts, by agent, the new orders of earlier pieces that were
	// checked and not imported yet.
	Pending map[string]int

	source string
	rules  *policy.Policy
}

// ImportEntry is a row that has been read.
type ImportEntry struct {
	// Intent needs its Claim set, and any private values stored, before it is imported.
	Intent Intent

	row  ImportRow
	sent bool
	// prepared is what lenient prepares for a sent row: its body, or else its intent.
	prepared *policy.Intent
	lenient  *policy.Policy
	print    string
	fault    error
}

// ReadImport does all for a piece that needs no state. A row's fault is kept
// with the row, so that every one can be reported.
func ReadImport(rules *policy.Policy, hash func(events.JSON) string, source string, rows []ImportRow) (Import, error) {
	if len(rows) > MaxImportRows {
		return Import{}, refusal.New(refusal.TooLarge, "A request takes %d rows at most, and this has %d. Send them in pieces.", MaxImportRows, len(rows))
	}
	piece, lenient := Import{source: source, rules: rules, Rows: make([]ImportEntry, len(rows))}, newLenient(rules)
	for i, row := range rows {
		e := &piece.Rows[i]
		e.row = row
		if e.fault = e.read(rules, hash); e.fault == nil && e.sent {
			e.fault = e.readSent(lenient, hash)
		}
		e.print = e.fingerprint(hash)
	}
	return piece, checkLabel("source", source)
}

func (e *ImportEntry) read(rules *policy.Policy, hash func(events.JSON) string) (err error) {
	row := e.row
	e.Intent, err = ReadIntent(rules, hash, row.Agent, row.Tool, []byte(row.Arguments), Intent{Work: row.Work, Call: row.Call, Note: row.Note})
	if err := cmp.Or(err, checkOptionalLabel("approved_by", row.ApprovedBy)); err != nil {
		return err
	}
	status := strings.ToLower(strings.ReplaceAll(row.Status, "_", " "))
	switch e.sent = slices.Contains(wordsForSent, status); {
	case !e.sent && !slices.Contains(wordsForApproved, status):
		return badRow("The status is %.40q. Write approved, or sent if it may have reached the receiver. Leave out an order that nobody approved.", row.Status)
	case row.ID != "" && !keptID(row.ID):
		return badRow("The id %.80q is not 1 to 64 of A-Z, a-z, 0-9, - and _, starting with a letter or digit. Give it as call instead, and leave id empty.", row.ID)
	case !e.sent && row.Body != "":
		return badRow("It has a body, which only a sent order has. Correct its status, or leave the body out.")
	}
	return nil
}

// fingerprint leaves out the amount, which is compared by value.
func (e *ImportEntry) fingerprint(hash func(events.JSON) string) string {
	r := e.row
	return hash(events.JSON(markOf(r.Agent, r.Work, r.Call, r.Tool, r.ID, r.ApprovedBy, r.Note, e.Intent.hash, string(r.Body), strconv.FormatBool(e.sent))))
}

func markOf(parts ...string) string {
	var joined []byte
	for _, part := range parts {
		joined = fmt.Appendf(joined, "%d:%s", len(part), part)
	}
	return events.Hash(joined)
}

func badRow(format string, args ...any) error {
	return refusal.New(refusal.InvalidRequest, format, args...)
}
