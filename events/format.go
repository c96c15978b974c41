package events

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// Format is the format of the commits that this release writes. It also reads
// every earlier one.
const Format = 2

var errNewerFormat = errors.New("the log is newer than this program")

// FormatMoved is the first event of the first commit in a newer format than
// the commit before it. A log that opens in a format has none for that format.
type FormatMoved struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Move returns the events that must begin the next commit that [Batch.Seal]
// makes for this log: a [FormatMoved] if the log is in an earlier format, or none.
func (c Chain) Move() []Event {
	if from := c.format(); from != 0 && from < Format {
		return []Event{FormatMoved{From: from, To: Format}}
	}
	return nil
}

// format is 0 before the first commit. A chain that was stored with no format is in the first.
func (c Chain) format() int {
	if c.Hash == "" {
		return 0
	}
	return max(c.Format, 1)
}

// checkMove requires a commit to keep the log's format, or to log its move to a newer one.
func (c Chain) checkMove(commit Commit) error {
	from, rest := c.format(), commit.Events
	switch {
	case commit.Format < from:
		return fmt.Errorf("has format %d, but the log has moved to format %d", commit.Format, from)
	case from == 0 || commit.Format == from:
	case len(rest) == 0 || rest[0] != Event(FormatMoved{From: from, To: commit.Format}):
		return fmt.Errorf("has format %d, but does not begin with the log's move from format %d", commit.Format, from)
	default:
		rest = rest[1:]
	}
	for _, event := range rest {
		if _, moves := event.(FormatMoved); moves {
			return errors.New("logs a move of format where there is none")
		}
	}
	return nil
}

// format1 is every event and field of format 1, and never changes. So a new
// event or field belongs to a later format with no mark of its own.
var format1 = map[string]string{
	"account_created": "name by",
	"adjusted":        "order from to by evidence",
	"admitted":        "order admission executor attempt policy send_by lease_ends_at keys_last_until imported",
	"approved":        "order digest basis by credential policy expires_at message agent_revoked",
	"contradicted":    "order stood status source receipt reference by evidence",
	"declined":        "order by rule reason",
	"expired":         "order",
	"flagged":         "order by reason",
	"nothing_sent":    "order admission reason retry_at",
	"opened":          "public_key",
	"paused":          "by",
	"policy_set": `version source raised by limits limits.currency limits.ceiling limits.automatic_limit limits.operators
		limits.budgets limits.budgets.name limits.budgets.per limits.budgets.period limits.budgets.zone
		limits.budgets.tools limits.budgets.agents limits.budgets.limit`,
	"proposed": `order agent credential work call intent intent_hash vault tool arguments amount currency digest key
		supersedes editor pinned description note why earlier question_expires_at
		target target.destination target.protocol target.url target.headers target.method target.encoding target.in_path
		pin pin.kind pin.name pin.version pin.hash private private.names private.schema claim claim.seed claim.hash
		ruling ruling.policy ruling.effect ruling.rule ruling.matched ruling.errors
		ruling.needs ruling.needs.rule ruling.needs.approvers ruling.needs.from
		earned earned.rule earned.trials earned.wrong earned.draw earned.spot_check
		imported imported.source imported.by imported.approved_by imported.sent imported.kept_id imported.row`,
	"record_deleted": "kind name by",
	"record_set":     "kind name value by",
	"released":       "order amount",
	"reserved":       "order amount",
	"resumed":        "by",
	"revoked":        "order by reason burned",
	"settled":        "order status source receipt reference by evidence",
	"spent":          "order amount",
	"superseded":     "order replacement",
	"ticket_spent":   "nonce credential",
	"token_issued":   "id hash name role telegram by",
	"token_revoked":  "id by",
	"trust_reset":    "agent tool by",
	"uncertain":      "order admission reason retry_at",
	"work_cancelled": "agent work by",
	"work_leased":    "agent work worker generation expires_at",
}

// laterFields gives, for each event of format 1, the fields that it gained afterwards.
var laterFields = sync.OnceValue(func() map[string][]laterField {
	later := map[string][]laterField{}
	for name, fields := range format1 {
		zero, _ := Decode(name, "{}") // every registered event may be empty
		later[name] = fieldsBeyond(strings.Fields(fields), reflect.TypeOf(zero), "", nil)
	}
	return later
})

type laterField struct {
	path string
	// index leads from the event to the field, through any lists on the way.
	index []int
}

func fieldsBeyond(known []string, t reflect.Type, prefix string, index []int) (later []laterField) {
	for t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]() {
		return nil
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch at := slices.Concat(index, field.Index); {
		case field.Anonymous:
			later = append(later, fieldsBeyond(known, field.Type, prefix, at)...)
		case slices.Contains(known, prefix+name):
			later = append(later, fieldsBeyond(known, field.Type, prefix+name+".", at)...)
		default:
			later = append(later, laterField{prefix + name, at})
		}
	}
	return later
}

func isSet(v reflect.Value, index []int) bool {
	switch {
	case len(index) == 0:
		return !v.IsZero()
	case v.Kind() != reflect.Slice:
		return isSet(v.Field(index[0]), index[1:])
	}
	for i := range v.Len() {
		if isSet(v.Index(i), index) {
			return true
		}
	}
	return false
}

// checkFormat1 refuses what a reader of format 1 alone would not know.
func checkFormat1(event Event) error {
	later, known := laterFields()[event.Type()]
	if !known {
		return fmt.Errorf("format 1 has no %s event", event.Type())
	}
	for _, field := range later {
		if isSet(reflect.ValueOf(event), field.index) {
			return fmt.Errorf("a %s event of format 1 has no field %s", event.Type(), field.path)
		}
	}
	return nil
}
