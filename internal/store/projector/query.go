package projector

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	defaultLimit = 50
	maxLimit     = 500
	maxStatuses  = 32 // each is a branch of the query, and far fewer exist
)

// Query selects orders. An empty field selects all, and text is matched exactly.
type Query struct {
	// Statuses selects the orders that have any one of them.
	Statuses          []events.Status
	Agent, Work, Tool string
	IDPrefix          string
	// Label and Value select the orders that recorded that value of a label.
	Label, Value string
	// Since is the earliest time of proposal, and Until is past the latest.
	Since, Until time.Time
	// Settled selects the orders that have an outcome, and makes Since and Until bound the time of that.
	Settled bool
	// Flagged selects the orders that an operator marked as wrong.
	Flagged bool
	// Mandate selects the orders under a mandate and its descendants.
	Mandate string
	// Search is words, each of which is in the description, id, agent, work, tool,
	// reference or arguments, whatever their case and accents.
	Search string
	// Limit is the size of a page: 50 if it is not positive, and 500 at most.
	Limit int
	// Cursor comes from the page before, on any views of the same log.
	Cursor string
	// oldest is the least position to look at.
	oldest int64
}

func (q Query) limit() int {
	if q.Limit <= 0 {
		return defaultLimit
	}
	return min(q.Limit, maxLimit)
}

// statement selects one order more than a page holds, to learn whether it is
// the last. Positions are chosen first, so that no body is ever sorted.
func (q Query) statement() (statement string, args []any, err error) {
	before, err := parseCursor(q.Cursor)
	if err != nil {
		return "", nil, err
	}
	statuses := slices.Compact(slices.Sorted(slices.Values(q.Statuses)))
	if len(statuses) > maxStatuses {
		return "", nil, refusal.New(refusal.InvalidRequest, "That is more statuses than there are. Name at most %d.", maxStatuses)
	}
	words, err := searchWords(q.Search)
	if err != nil {
		return "", nil, err
	}
	// An index is in order only within one status. SQLite merges a branch for
	// each, where for IN it may sort all the matches.
	groups := [][]events.Status{statuses}
	if q.index() == "orders_by_status" {
		groups = slices.Collect(slices.Chunk(statuses, 1))
	}
	var branches []string
	for _, group := range groups {
		branch, values := q.branch(before, group, words)
		branches, args = append(branches, branch), append(args, values...)
	}
	order := "position DESC"
	if q.Label != "" {
		order = "block DESC, position DESC" // the same, as SQLite cannot know
	}
	positions := strings.Join(branches, " UNION ALL ") + " ORDER BY " + order + " LIMIT ?"
	return "SELECT position, commits, body FROM bodies WHERE position IN (" + positions + ") ORDER BY position DESC", append(args, q.limit()+1), nil
}

func (q Query) branch(before int64, statuses []events.Status, words []byte) (statement string, args []any) {
	statement = "SELECT position FROM orders"
	if index := q.index(); index != "" {
		statement += " INDEXED BY " + index
	} else {
		statement += " NOT INDEXED"
	}
	if q.Label != "" {
		statement = "SELECT position FROM labels CROSS JOIN orders USING (position)"
	}
	if q.Until.IsZero() {
		statement, args = statement+" WHERE position < ?", []any{before}
	} else {
		statement, args = statement+" WHERE position < min(?, "+firstFrom+")", []any{before, timeBound(q.Until)}
	}
	if q.oldest > 0 {
		statement, args = statement+" AND position >= ?", append(args, q.oldest)
	}
	if q.Settled { // an order may settle any time after it is proposed
		statement += " AND +status IN ('CONFIRMED', 'REJECTED')"
		if !q.Since.IsZero() {
			statement, args = statement+" AND closed_at >= ?", append(args, timeBound(q.Since))
		}
		if !q.Until.IsZero() {
			statement, args = statement+" AND closed_at < ?", append(args, timeBound(q.Until))
		}
	} else if !q.Since.IsZero() {
		statement, args = statement+" AND position >= "+firstFrom, append(args, timeBound(q.Since))
	}
	if q.Flagged {
		statement += " AND flagged"
	}
	require := func(value, condition string) {
		if value != "" {
			statement, args = statement+" AND "+condition, append(args, value)
		}
	}
	require(q.Label, inAnyBlock+" AND name = ?")
	require(q.Value, "value = ?")
	require(q.Agent, "agent = ?")
	require(q.Work, "work = ?")
	require(q.Tool, "tool = ?")
	require(q.Mandate, underMandate)
	if q.IDPrefix != "" {
		require(q.IDPrefix, "id >= ?")
		require(q.IDPrefix+"\xff", "id < ?") // no byte of UTF-8 sorts so late
	}
	if len(statuses) > 0 {
		statement += " AND status IN (?" + strings.Repeat(", ?", len(statuses)-1) + ")"
	}
	for _, status := range statuses {
		args = append(args, string(status))
	}
	if len(words) > 0 {
		statement, args = statement+" AND "+searchCondition, append(args, words)
	}
	return statement, args
}

// firstFrom is the position of the first order proposed from a time on. The log's
// time never goes back, so halving the positions finds it with no index.
const firstFrom = `(WITH RECURSIVE halves (low, high, bound) AS (
	SELECT 1, (SELECT ifnull(max(position), 0) + 1 FROM orders), ?
	UNION ALL
	SELECT iif(created_at < bound, position + 1, low), iif(created_at < bound, high, position), bound
	FROM halves JOIN orders ON position = (low + high) / 2 WHERE low < high
) SELECT max(low) FROM halves)`

// timeBound rounds up to the milliseconds that the column keeps.
func timeBound(t time.Time) any { return timeColumn(t.Add(time.Millisecond - 1)) }

// index names the one likely to leave the fewest rows, which SQLite cannot tell
// without statistics. Most of a long history is CONFIRMED.
func (q Query) index() string {
	switch {
	case q.Label != "":
		return ""
	case q.IDPrefix != "":
		return "orders_by_id"
	case q.Mandate != "":
		return "" // its positions are listed
	case q.Work != "":
		return "orders_by_work"
	case len(q.Statuses) > 0 && !slices.Contains(q.Statuses, events.StatusConfirmed):
		return "orders_by_status"
	case q.Search != "":
		return "" // one agent or tool may have most orders, and reading them through an index takes twice as long
	case q.Agent != "":
		return "orders_by_agent"
	case q.Tool != "":
		return "orders_by_tool"
	case len(q.Statuses) > 0:
		return "orders_by_status"
	}
	return ""
}

// A cursor holds an order's position, which the log alone decides.
func cursorAfter(position int64) string {
	return base64.RawURLEncoding.EncodeToString(binary.AppendVarint([]byte{'p'}, position))
}

func parseCursor(cursor string) (before int64, err error) {
	if cursor == "" {
		return math.MaxInt64, nil
	}
	if raw, err := base64.RawURLEncoding.DecodeString(cursor); err == nil && len(raw) > 0 {
		before, _ = binary.Varint(raw[1:])
	}
	if before <= 0 || cursorAfter(before) != cursor {
		return 0, refusal.New(refusal.InvalidRequest, "%.40q is not a cursor. Pass the value of next from the page before, or leave it out.", cursor)
	}
	return before, nil
}
