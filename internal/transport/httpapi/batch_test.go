package httpapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/server"
)

func inBatch(line, body string) string {
	method, path, _ := strings.Cut(line, " ")
	if body != "" {
		body = `, "body": ` + body
	}
	return fmt.Sprintf(`{"method": %q, "path": %q%s}`, method, path, body)
}

func batchOf(requests []string) string { return `{"requests": [` + strings.Join(requests, ",") + `]}` }

func (s *shop) batch(t *testing.T, who string, requests ...string) (replies []reply, statuses []int) {
	t.Helper()
	for _, response := range as[client.BatchAnswer](t, s.call(t, who, "POST /v1/batch", batchOf(requests)).is(t, 200)).Responses {
		replies, statuses = append(replies, reply{status: response.Status, body: []byte(response.Body)}), append(statuses, response.Status)
	}
	require.Len(t, replies, len(requests))
	return replies, statuses
}

func TestEachRequestOfABatchStandsOrFallsAlone(t *testing.T) {
	s := openShop(t)
	odd := func(arguments string) string {
		return inBatch("POST /v1/orders", `{"work": "odd", "tool": "anything", "arguments": `+arguments+`}`)
	}
	replies, statuses := s.batch(t, "agent",
		inBatch("POST /v1/orders", vanilla("monday", 1)),
		odd(`{"a": 1, "a": 2}`), odd("{\"a\": \"\xff\"}"), odd(`{"a": `+strings.Repeat("[", 100)+strings.Repeat("]", 100)+`}`),
		inBatch("POST /v1/orders", vanilla("monday", 1)),
		inBatch("POST /v1/pause", ""), inBatch("GET /v1/nowhere", ""), inBatch("PUT /v1/orders", ""), inBatch("GET /v1/orders/../tokens", ""),
		inBatch("GET http://example.org/v1/orders", ""), inBatch("GET ", ""), inBatch("GET /v1/events", ""), inBatch("GET /v1/orders/x?wait=1m", ""),
		inBatch("POST /v1/batch", batchOf(nil)), inBatch("GET /v1/orders?status=DRAFT", ""),
	)
	assert.Equal(t, []int{201, 422, 422, 422, 200, 403, 404, 405, 404, 400, 400, 400, 400, 400, 200}, statuses)
	made := as[client.Order](t, replies[0])
	assert.Equal(t, made.ID, as[client.Order](t, replies[4]).ID)
	assert.Equal(t, "forbidden", as[client.Problem](t, replies[5]).Code)
	listed := as[client.OrderPage](t, replies[14]).Orders
	require.Len(t, listed, 1)
	assert.Equal(t, made.ID, listed[0].ID)
}

func TestAFullBatchIsDecidedInOrderAndSharesCommits(t *testing.T) {
	s := openShop(t)
	var proposals, approvals []string
	for i := range 256 {
		proposals = append(proposals, inBatch("POST /v1/orders", vanilla(fmt.Sprint("day-", i), 1)))
	}
	replies, _ := s.batch(t, "agent", proposals...)
	for _, r := range replies {
		order := as[client.Order](t, r.is(t, 201))
		approvals = append(approvals, inBatch("POST /v1/orders/"+order.ID+"/approve", approval(order)))
	}
	assert.Less(t, as[client.Head](t, s.call(t, "admin", "GET /v1/log/head", "").is(t, 200)).Sequence, uint64(256))

	_, statuses := s.batch(t, "operator", approvals...)
	assert.Equal(t, slices.Concat(slices.Repeat([]int{200}, 10), slices.Repeat([]int{409}, 246)), statuses, "the first ten fill the ceiling")
}

func TestAFullBatchLeavesRoomForTheNext(t *testing.T) {
	s := openShop(t)
	for range 5 {
		_, statuses := s.batch(t, "operator", slices.Repeat([]string{inBatch("GET /v1/orders/x", "")}, 256)...)
		assert.NotContains(t, statuses, 429)
	}
}

func TestABatchThatIsWrongDoesNothing(t *testing.T) {
	s := openShop(t)
	one := inBatch("POST /v1/orders", vanilla("monday", 1))
	s.call(t, "agent", "POST /v1/batch", batchOf(slices.Repeat([]string{one}, 257))).refused(t, 413, "too_large")
	for _, body := range []string{"", "{}", "[" + one + "]", batchOf([]string{one, `{"url": "/v1/orders"}`}), batchOf([]string{one}) + "}"} {
		s.call(t, "agent", "POST /v1/batch", body).refused(t, 400, "invalid_request")
	}
	s.batch(t, "agent")
	assert.Empty(t, as[client.OrderPage](t, s.call(t, "agent", "GET /v1/orders", "")).Orders)
}

func TestEachRequestOfABatchCountsTowardsTheRate(t *testing.T) {
	s := openShop(t, func(c *server.Config) { c.Rate = 20 })
	_, statuses := s.batch(t, "agent", slices.Repeat([]string{inBatch("GET /v1/orders/x", "")}, 256)...)
	assert.Equal(t, slices.Repeat([]int{404}, 20), statuses[:20])
	assert.Contains(t, statuses, 429)
}
