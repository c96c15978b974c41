//go:build chaos

package chaos_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// delivery is one request to buy, as the receiver saw it.
type delivery struct {
	order string
	// keyed says that it came to the idempotent address.
	keyed bool
	// bought is false for a repeat that the receiver recognised.
	bought   bool
	at       time.Time
	Purchase string `json:"purchase"`
	Cents    int    `json:"cents"`
}

// receiver buys once for each id under /keyed, which speaks the receipt
// protocol, and once for each request under /plain. It is slow enough for
// kills to catch sends under way, and loses some replies.
type receiver struct {
	url string

	mu         sync.Mutex
	deliveries []delivery
	receipts   map[string]string
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{receipts: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{kind}/{order}", r.buy)
	routes.HandleFunc("GET /keyed/{order}", r.lookUp)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) buy(w http.ResponseWriter, request *http.Request) {
	d := delivery{order: request.PathValue("order"), keyed: request.PathValue("kind") == "keyed"}
	body, err := io.ReadAll(request.Body)
	if err != nil || json.Unmarshal(body, &d) != nil {
		panic(http.ErrAbortHandler) // the sender died part-way
	}
	receipt := r.record(d, body)
	time.Sleep(rand.N(80 * time.Millisecond))
	if rand.N(50) == 0 {
		panic(http.ErrAbortHandler)
	}
	fmt.Fprint(w, receipt)
}

func (r *receiver) record(d delivery, body []byte) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	d.at, d.bought = time.Now(), !d.keyed || r.receipts[d.order] == ""
	if d.bought {
		r.receipts[d.order] = fmt.Sprintf(`{"operation":%q,"proposal":%s,"status":"ACCEPTED"}`, d.order, body)
	}
	r.deliveries = append(r.deliveries, d)
	return r.receipts[d.order]
}

// lookUp sometimes overlooks an order, as a lagging replica would, which brings on a resend.
func (r *receiver) lookUp(w http.ResponseWriter, request *http.Request) {
	if receipt := r.receipt(request.PathValue("order")); receipt != "" && rand.N(2) == 0 {
		fmt.Fprint(w, receipt)
	} else {
		http.NotFound(w, request)
	}
}

func (r *receiver) receipt(order string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.receipts[order]
}

func (r *receiver) has(order string) bool { return r.receipt(order) != "" }

func (r *receiver) all() []delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.deliveries)
}
