package supplier

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const tubs = `{"sku":"SKU-VANILLA","quantity":7}`

// answer has status 0 if the connection was dropped.
type answer struct {
	status int
	body   string
}

// caller is a supplier's base URL.
type caller string

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

func (c caller) post(id, body string) answer {
	return read(client.Post(string(c)+"/orders/"+id, "application/json", strings.NewReader(body))) //nolint:bodyclose // read closes it
}

func (c caller) lookup(id string) answer {
	return read(client.Get(string(c) + "/orders/" + id)) //nolint:bodyclose // read closes it
}

func read(response *http.Response, err error) answer {
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, string(body)}
}

func receipt(id, body, status string) answer {
	return answer{http.StatusOK, `{"operation":"` + id + `","proposal":` + body + `,"status":"` + status + "\"}\n"}
}

type fixture struct {
	*Supplier
	caller
	path string
}

func start(t testing.TB) fixture {
	path := filepath.Join(t.TempDir(), "a b?mode=ro#c%41.db")
	s, err := Open(path)
	require.NoError(t, err)
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		server.Close()
	})
	return fixture{s, caller(server.URL), path}
}

func orders(t *testing.T, path string) []Order {
	found, err := ReadOrders(path)
	require.NoError(t, err)
	return found
}

func TestAnOrderIsEchoedAndStoredExactly(t *testing.T) {
	f := start(t)
	body := ` { "n": 9007199254740993, "price": 2.50, "note": "<\u00e9>" }`
	assert.Equal(t, http.StatusNotFound, f.lookup("a").status)
	assert.Equal(t, receipt("a", body, accepted), f.post("a", body))
	assert.Equal(t, receipt("a", body, accepted), f.lookup("a"))
	assert.Equal(t, []Order{{"a", []byte(body), accepted, 1}}, orders(t, f.path))
	assert.FileExists(t, f.path)
}

func TestARepeatIsComparedByValue(t *testing.T) {
	f := start(t)
	const first = `{"a":[1,null,"é"],"n":9007199254740993}`
	want := f.post("a", first)
	assert.Equal(t, want, f.post("a", first))
	assert.Equal(t, want, f.post("a", `{"n": 9007199254740993.0, "a": [1e0, null, "\u00e9"]}`))
	for _, other := range []string{
		`{"a":[1,null,"é"],"n":9007199254740992}`,
		`{"a":[1,null,"é"],"n":"9007199254740993"}`,
		`{"a":[1,null,"é"],"n":1e999999999}`,
		`{"a":[1,{},"é"],"n":9007199254740993}`,
		`{"a":["é",null,1],"n":9007199254740993}`,
		`{"a":[1,null,"é"]}`,
	} {
		assert.Equal(t, http.StatusConflict, f.post("a", other).status, other)
	}
	assert.Equal(t, []Order{{"a", []byte(first), accepted, 9}}, orders(t, f.path))
}

func TestBadRequestsAreCountedAndStoreNoOrder(t *testing.T) {
	f := start(t)
	bad := []string{"", "null", "[]", "{", "{}{}", `{"a":1,"a":2}`, "{\"a\":\"\xff\"}"}
	for _, body := range bad {
		assert.Equal(t, http.StatusBadRequest, f.post("a", body).status, body)
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, f.post("a", "{}"+strings.Repeat(" ", maxBodyBytes)).status)
	assert.Equal(t, http.StatusBadRequest, f.post(strings.Repeat("a", maxIDBytes+1), tubs).status)
	assert.Equal(t, http.StatusBadRequest, f.post("%ff", tubs).status)
	assert.Empty(t, orders(t, f.path))

	f.post("a", tubs)
	assert.Equal(t, []Order{{"a", []byte(tubs), accepted, len(bad) + 2}}, orders(t, f.path))
}

func TestFaults(t *testing.T) {
	good, refused := receipt("a", tubs, accepted), receipt("a", tubs, rejected)
	wrong := receipt("a", `{"instead_of":`+tubs+`}`, accepted)
	for name, tc := range map[string]struct {
		faults       Faults
		post, lookup answer
		status       string
	}{
		"lose reply":    {Faults{LoseReply: true}, answer{}, good, accepted},
		"reject":        {Faults{Reject: true}, refused, refused, rejected},
		"wrong receipt": {Faults{WrongReceipt: true}, wrong, wrong, accepted},
		"no lookup":     {Faults{NoLookup: true}, good, answer{503, "Try again later: lookups are switched off.\n"}, accepted},
		"ignore":        {Faults{Ignore: true}, answer{}, answer{404, "No order has this id.\n"}, accepted},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.SetFaults(tc.faults)
			assert.Equal(t, tc.post, f.post("a", tubs))
			assert.Equal(t, tc.lookup, f.lookup("a"))

			f.SetFaults(Faults{})
			assert.Equal(t, receipt("a", tubs, tc.status), f.post("a", tubs))
			assert.Equal(t, []Order{{"a", []byte(tubs), tc.status, 2}}, orders(t, f.path))
		})
	}
}

func TestConcurrentPostsStoreOneOrderAnID(t *testing.T) {
	f := start(t)
	var callers sync.WaitGroup
	var receipts atomic.Int64
	for i := range 64 {
		callers.Go(func() {
			if f.post(fmt.Sprint(i%8), fmt.Sprintf(`{"caller":%d}`, i)).status == http.StatusOK {
				receipts.Add(1)
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 8, receipts.Load())
	stored := orders(t, f.path)
	require.Len(t, stored, 8)
	for _, order := range stored {
		assert.Equal(t, 8, order.Requests)
	}
}

func TestAFailedCommitGivesNoReceiptAndTheWriterRecovers(t *testing.T) {
	f := start(t)
	_, err := f.store.db.Exec(`CREATE TRIGGER fail BEFORE INSERT ON operations WHEN new.id = 'bad'
		BEGIN SELECT raise(ABORT, 'no room'); END`)
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, f.post("bad", tubs).status)
	assert.Equal(t, receipt("a", tubs, accepted), f.post("a", tubs))
	assert.Len(t, orders(t, f.path), 1)
}

func TestEveryCommitIsSynced(t *testing.T) {
	var mode string
	var synchronous int
	row := start(t).store.writer.conn.QueryRowContext(t.Context(), `SELECT * FROM pragma_journal_mode, pragma_synchronous`)
	require.NoError(t, row.Scan(&mode, &synchronous))
	assert.Equal(t, "wal", mode)
	assert.Equal(t, 2, synchronous, "FULL")
}

func TestAClosedSupplierIsUnavailableAndKeepsItsOrders(t *testing.T) {
	f := start(t)
	f.post("a", tubs)
	require.NoError(t, f.Close())
	assert.Equal(t, http.StatusServiceUnavailable, f.post("b", tubs).status)
	assert.Equal(t, http.StatusServiceUnavailable, f.lookup("a").status)
	assert.Len(t, orders(t, f.path), 1)
}

func TestReadOrdersCreatesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing.db")
	_, err := ReadOrders(path)
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.NoFileExists(t, path)
}

func BenchmarkPost(b *testing.B) {
	for _, count := range []int{1, 64} {
		b.Run(fmt.Sprint("callers=", count), func(b *testing.B) {
			f := start(b)
			var next atomic.Int64
			var callers sync.WaitGroup
			b.ResetTimer()
			for range count {
				callers.Go(func() {
					for n := next.Add(1); n <= int64(b.N); n = next.Add(1) {
						assert.Equal(b, http.StatusOK, f.post(fmt.Sprint(n), tubs).status)
					}
				})
			}
			callers.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "orders/s")
		})
	}
}
