package quickjson_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/quickjson"
	"github.com/countersign-ledger/countersign/projections"
)

type Inner struct {
	Name string `json:"name"`
}

// placeholder is a string that says for itself when it is to be left out.
type placeholder string

func (p placeholder) IsZero() bool { return p == "plain" }

type withPlaceholder struct {
	Text placeholder `json:"text,omitzero"`
}

// These are not plain, each for one reason.
type (
	hiding struct {
		Inner
		Name int `json:"name"`
	}
	quoted struct {
		N int `json:"n,string"`
	}
	others struct {
		At    *time.Time `json:"at,omitzero"`
		Inner *Inner     `json:"inner,omitempty"`
		Text  string     `json:"a b,omitempty"`
	}
)

var samples = []any{
	events.Opened{}, events.PolicySet{}, events.RecordSet{}, events.TokenIssued{}, events.WorkLeased{}, events.Proposed{},
	events.Approved{}, events.Reserved{}, events.Revoked{}, events.Admitted{}, events.NothingSent{}, events.Settled{},
	events.Contradicted{}, events.Effect{}, projections.Order{}, client.Order{}, client.Budget{}, []string{},
	events.Header{}, withPlaceholder{}, hiding{}, quoted{}, others{},
}

var (
	texts  = []string{"", "plain", "\x7f", `"\`, "<&>\u2028", "é\x00\n", "😀", "~ "}
	values = []string{"", "null", "{}", `{"b": [1.0, "\u00e9\/"], "a": 9007199254740993}`, `""`}
	times  = []time.Time{{}, time.Unix(1e9, 0).UTC(), time.Unix(2e9, 125e6).In(time.FixedZone("", -5400)), time.Time{}.Local()}

	faultyTexts  = append([]string{"\xff", "\xed\xa0\x80"}, texts...)
	faultyValues = append([]string{"{", `{"a":1,"a":2}`, "1 2", " ", "\"\xff\""}, values...)
	faultyTimes  = append([]time.Time{time.Unix(1<<40, 0), time.Unix(0, 0).In(time.FixedZone("", 25*3600))}, times...)
)

// fill leaves about half of a value zero. If faulty, one part in twenty may be what JSON cannot hold.
func fill(t *rapid.T, v reflect.Value, faulty bool) {
	if !v.CanSet() || v.Kind() != reflect.Struct && rapid.Bool().Draw(t, "zero") {
		return
	}
	texts, values, times := texts, values, times
	if faulty && rapid.IntRange(0, 19).Draw(t, "fault") == 7 {
		texts, values, times = faultyTexts, faultyValues, faultyTimes
	}
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(rapid.SampledFrom(times).Draw(t, "time")))
		return
	case events.JSON:
		v.SetString(rapid.SampledFrom(values).Draw(t, "value"))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(rapid.OneOf(rapid.SampledFrom(texts), rapid.String()).Draw(t, "text"))
	case reflect.Int, reflect.Int64:
		v.SetInt(rapid.Int64().Draw(t, "number"))
	case reflect.Uint64:
		v.SetUint(rapid.Uint64().Draw(t, "count"))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), faulty)
	case reflect.Map:
		v.Set(reflect.ValueOf(rapid.MapOfN(rapid.String(), rapid.String(), 0, 3).Draw(t, "map")))
	case reflect.Slice:
		n := rapid.IntRange(0, 2).Draw(t, "length")
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(t, v.Index(i), faulty)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), faulty)
		}
	}
}

func TestItWritesAndRefusesWhatTheLibraryDoes(t *testing.T) {
	for _, sample := range samples {
		t.Run(reflect.TypeOf(sample).String(), rapid.MakeCheck(func(t *rapid.T) {
			v := reflect.New(reflect.TypeOf(sample))
			fill(t, v.Elem(), rapid.Bool().Draw(t, "faulty"))
			for _, value := range []any{v.Interface(), v.Elem().Interface()} {
				want, refused := json.Marshal(value, json.Deterministic(true))
				got, err := quickjson.Append([]byte("before"), value)
				if refused != nil {
					require.Error(t, err)
					want = nil
				}
				require.Equal(t, "before"+string(want), string(got))
			}
		}))
	}
}

func BenchmarkOrder(b *testing.B) {
	now, hash := time.Now().UTC(), events.Hash(nil)
	order := &projections.Order{ID: hash[:32], CreatedAt: now, Status: events.StatusDraft, Proposed: &events.Proposed{
		Order: hash[:32], Agent: "buyer", Work: "monday", Intent: `{"quantity":8}`, Digest: hash, QuestionExpiresAt: now,
		Effect: events.Effect{Tool: "buy", Arguments: `{"quantity":8}`, Amount: 2000, Currency: "USD"},
	}}
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			_, _ = json.Marshal(order)
		}
	})
	b.Run("quick", func(b *testing.B) {
		var buffer []byte
		for b.Loop() {
			buffer, _ = quickjson.Append(buffer[:0], order)
		}
	})
}

func TestEveryByteInEveryPlaceOfAString(t *testing.T) {
	for place := range 19 {
		for c := range 256 {
			text := []byte("0123456789abcdef ~!")
			text[place] = byte(c)
			want, refused := json.Marshal(string(text))
			got, err := quickjson.Append(nil, string(text))
			if require.Equal(t, refused != nil, err != nil); err == nil {
				require.Equal(t, string(want), string(got))
			}
		}
	}
}
