package httpapi_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestOrders(t *testing.T) {
	s := openShop(t)
	first := s.call(t, "agent", "POST /v1/orders", vanilla("monday", 6)).is(t, 201)
	order := as[client.Order](t, first)
	path := first.header.Get("Location")
	require.Equal(t, "/v1/orders/"+order.ID, path)
	assert.Equal(t, "15.00", order.Amount)
	assert.NotContains(t, string(first.body), `"revoked"`)
	assert.Equal(t, order, as[client.Order](t, s.call(t, "agent", "POST /v1/orders", vanilla("monday", 6)).is(t, 200)))
	assert.EqualValues(t, "DRAFT", as[client.Order](t, s.call(t, "agent", "GET "+path+"?wait=1ms", "").is(t, 200)).Status)

	assert.True(t, as[client.Budget](t, s.call(t, "operator", "POST /v1/pause", "").is(t, 200)).Paused)
	s.call(t, "operator", "POST "+path+"/approve", `{"digest": "`+strings.Repeat("0", 64)+`"}`).refused(t, 409, "digest_mismatch")
	assert.Equal(t, "paused", as[client.Order](t, s.call(t, "operator", "POST "+path+"/approve", approval(order)).is(t, 200)).Hold)
	assert.Equal(t, "15.00", s.budget(t).Reserved)

	large := s.propose(t, "tuesday", 5)
	s.call(t, "operator", "POST /v1/orders/"+large.ID+"/approve", approval(large)).refused(t, 409, "over_budget")
	declined := as[client.Order](t, s.call(t, "operator", "POST /v1/orders/"+large.ID+"/decline", `{"reason": "too dear"}`).is(t, 200))
	assert.EqualValues(t, "DECLINED", declined.Status)
	assert.Equal(t, "too dear", declined.Reason)
	small := s.propose(t, "wednesday", 1)
	assert.EqualValues(t, "REVOKED", as[client.Order](t, s.call(t, "operator", "POST /v1/orders/"+small.ID+"/revoke", "").is(t, 200)).Status)

	assert.False(t, as[client.Budget](t, s.call(t, "operator", "POST /v1/resume", "{}").is(t, 200)).Paused)
	assert.EqualValues(t, "CONFIRMED", as[client.Order](t, s.call(t, "agent", "GET "+path+"?wait=30s", "").is(t, 200)).Status)
	assert.Len(t, s.supplier.Orders(), 1)

	list := func(query string) (ids []string, next string) {
		page := as[client.OrderPage](t, s.call(t, "auditor", "GET /v1/orders?"+query, "").is(t, 200))
		for _, listed := range page.Orders {
			ids = append(ids, listed.ID)
		}
		return ids, page.Next
	}
	newest, next := list("limit=2")
	assert.Equal(t, []string{small.ID, large.ID}, newest)
	for query, want := range map[string][]string{
		"cursor=" + url.QueryEscape(next): {order.ID},
		"status=CONFIRMED,REVOKED":        {small.ID, order.ID},
		"work=tuesday":                    {large.ID},
		"id_prefix=" + small.ID[:12]:      {small.ID},
		"tool=anything":                   nil,
		"agent=other":                     nil,
	} {
		got, _ := list(query)
		assert.Equal(t, want, got, query)
	}
}

func TestArgumentsComeBackExact(t *testing.T) {
	s := openShop(t)
	for _, arguments := range []string{
		`{"a":9007199254740991,"b":0.1,"c":1e+30,"d":-123456789.12345679,"e":"<é😀>"}`,
		`{"a":` + nested(63) + `}`,
	} {
		got := s.call(t, "agent", "POST /v1/orders", `{"work":"w","tool":"anything","note":null,"arguments" : `+arguments+` }`,
			"Content-Type", "application/x-www-form-urlencoded")
		order := as[client.Order](t, got.is(t, 201))
		assert.EqualValues(t, arguments, order.Intent)
		assert.EqualValues(t, arguments, order.Arguments)
	}
}

var awkwardNames = map[string]string{"runs%2F7.1": "runs/7.1", "%2E%2E": "..", "a%2F..%2Fb": "a/../b", "100%25%20sure%3F": "100% sure?"}

func TestWork(t *testing.T) {
	s := openShop(t)
	for escaped, work := range awkwardNames {
		order := s.propose(t, work, 1)
		lease := as[client.Lease](t, s.call(t, "agent", "POST /v1/work/"+escaped+"/lease", `{"worker": "one", "ttl": "1h"}`).is(t, 200))
		assert.Positive(t, lease.Generation)
		s.call(t, "agent", "POST /v1/orders", vanilla(work, 2)).refused(t, 409, "lease_lost")
		cancelled := as[client.CancelledWork](t, s.call(t, "agent", "POST /v1/work/"+escaped+"/cancel", "").is(t, 200))
		assert.Equal(t, client.CancelledWork{Agent: "agent", Work: work, Stopped: 1}, cancelled)
		assert.EqualValues(t, "REVOKED", as[client.Order](t, s.call(t, "agent", "GET /v1/orders/"+order.ID+"?wait=30s", "").is(t, 200)).Status)
	}
}

func TestPolicy(t *testing.T) {
	s := openShop(t)
	got := s.call(t, "admin", "GET /v1/policy", "").is(t, 200)
	assert.Equal(t, strings.TrimSpace(s.policy), string(got.body))
	etag, raised := got.header.Get("ETag"), strings.Replace(s.policy, "25.00", "30.00", 1)

	s.call(t, "admin", "PUT /v1/policy", raised).refused(t, 409, "limit_raised")
	put := s.call(t, "admin", "PUT /v1/policy?raise=true", raised, "If-Match", etag).is(t, 200)
	assert.Equal(t, put.header.Get("ETag"), as[client.PolicyVersion](t, put).ETag)
	s.call(t, "admin", "PUT /v1/policy", s.policy, "If-Match", etag).refused(t, 412, "precondition_failed")
	assert.Equal(t, "30.00", s.budget(t).Ceiling)
}

func TestRecords(t *testing.T) {
	s := openShop(t)
	const path = " /v1/records/jobs/one"
	etag := s.call(t, "feed", "PUT"+path, `{"a": 1, "b": 2}`).is(t, 200).header.Get("ETag")
	assert.Equal(t, etag, s.call(t, "feed", "HEAD"+path, "").is(t, 200).header.Get("ETag"))
	patched := s.call(t, "feed", "PATCH"+path, `{"a": null, "c": 3}`, "If-Match", etag).is(t, 200)
	assert.JSONEq(t, `{"b": 2, "c": 3}`, string(patched.body))
	for method, body := range map[string]string{"PUT": "{}", "PATCH": "{}", "DELETE": ""} {
		s.call(t, "feed", method+path, body, "If-Match", etag).refused(t, 412, "precondition_failed")
	}
	assert.Equal(t, patched.body, s.call(t, "feed", "GET"+path, "").is(t, 200).body)
	s.call(t, "feed", "DELETE"+path, "").is(t, 204)
	s.call(t, "feed", "GET"+path, "").refused(t, 404, "not_found")

	var put, listed []string
	for escaped, name := range awkwardNames {
		s.call(t, "feed", "PUT /v1/records/jobs/"+escaped, "{}").is(t, 200)
		put = append(put, name)
	}
	first := as[client.RecordPage](t, s.call(t, "feed", "GET /v1/records/jobs?limit=3", "").is(t, 200))
	require.Len(t, first.Records, 3)
	rest := as[client.RecordPage](t, s.call(t, "feed", "GET /v1/records/jobs?cursor="+url.QueryEscape(first.Next), "").is(t, 200))
	for _, record := range append(first.Records, rest.Records...) {
		listed = append(listed, record.Name)
	}
	assert.ElementsMatch(t, put, listed)
}

func TestTokens(t *testing.T) {
	s := openShop(t)
	older, newer := s.issue(t, "buyer", "agent"), s.issue(t, "buyer", "agent")
	listed := s.call(t, "admin", "GET /v1/tokens", "").is(t, 200)
	assert.Len(t, as[client.TokenList](t, listed).Tokens, 7)
	assert.NotContains(t, string(listed.body), newer.Token)

	assert.NotZero(t, as[client.Token](t, s.call(t, "admin", "DELETE /v1/tokens/"+older.ID, "").is(t, 200)).RevokedAt)
	s.call(t, "", "GET /v1/budget", "", "Authorization", "Bearer "+older.Token).refused(t, 401, "unauthenticated")
	s.call(t, "", "GET /v1/budget", "", "Authorization", "bearer "+newer.Token).is(t, 200)
	assert.NotEmpty(t, as[client.TokenList](t, s.call(t, "admin", "DELETE /v1/tokens?name=buyer", "").is(t, 200)).Tokens)
	s.call(t, "buyer", "GET /v1/budget", "").refused(t, 401, "unauthenticated")
}

func TestRoles(t *testing.T) {
	s := openShop(t)
	s.call(t, "operator", "POST /v1/pause", "").is(t, 200)
	order, draft, spare := s.propose(t, "monday", 1), s.propose(t, "tuesday", 1), s.issue(t, "spare", "agent")
	s.call(t, "spare", "GET /v1/orders/"+order.ID, "").refused(t, 404, "not_found")
	assert.Empty(t, as[client.OrderPage](t, s.call(t, "spare", "GET /v1/orders", "").is(t, 200)).Orders)

	// The admin is not among the policy's operators, and so decides nothing.
	for _, right := range []struct{ line, body, roles string }{
		{"POST /v1/orders", vanilla("friday", 1), "agent"},
		{"GET /v1/orders", "", "agent operator auditor admin"},
		{"GET /v1/orders/" + order.ID, "", "agent operator auditor admin"},
		{"POST /v1/orders/" + order.ID + "/approve", approval(order), "operator"},
		{"POST /v1/orders/" + order.ID + "/revoke", "", "agent operator"},
		{"POST /v1/orders/" + order.ID + "/heard", "", "agent"},
		{"POST /v1/orders/" + draft.ID + "/decline", "", "operator"},
		{"POST /v1/work/sunday/lease", `{"worker": "one"}`, "agent"},
		{"POST /v1/work/sunday/cancel", `{"agent": "agent"}`, "agent operator"},
		{"GET /v1/budget", "", "agent operator auditor admin"},
		{"POST /v1/pause", "", "operator"},
		{"POST /v1/resume", "", "operator"},
		{"HEAD /v1/events", "", "agent operator auditor admin"},
		{"GET /v1/tools", "", "agent operator auditor admin"},
		{"GET /v1/policy", "", "operator auditor admin"},
		{"PUT /v1/policy", s.policy, "admin"},
		{"PUT /v1/records/jobs/one", "{}", "feed admin"},
		{"PATCH /v1/records/jobs/one", "{}", "feed admin"},
		{"GET /v1/records/jobs", "", "operator auditor feed admin"},
		{"GET /v1/records/jobs/one", "", "operator auditor feed admin"},
		{"POST /v1/tokens", `{"name": "new", "role": "admin"}`, "admin"},
		{"GET /v1/tokens", "", "operator auditor admin"},
		{"DELETE /v1/tokens/" + spare.ID, "", "admin"},
		{"DELETE /v1/tokens?name=new", "", "admin"},
	} {
		for _, role := range []string{"agent", "operator", "auditor", "feed", "admin"} {
			got := s.call(t, role, right.line, right.body)
			if strings.Contains(right.roles, role) {
				assert.Less(t, got.status, 300, "%s, %s: %s", role, right.line, got.body)
			} else {
				assert.Equal(t, 403, got.status, "%s, %s: %s", role, right.line, got.body)
			}
		}
	}
	for _, role := range []string{"agent", "operator", "auditor"} {
		s.call(t, role, "DELETE /v1/records/jobs/one", "").refused(t, 403, "forbidden")
	}
}
