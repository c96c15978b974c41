package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// basePolicy takes the receiver's address. A flood may add rules.
const basePolicy = `currency: USD
ceiling: 1000000.00
automatic_limit: 100.00
operators: [operator]
destinations:
  shop: {protocol: http, url: "%s"}
tools:
  ask: {}
  note: {}
  buy: {destination: shop, cost: {price: 'record("prices", "mug").price'}}
rules:
  - {name: buying, effect: allow, tool: buy}
`

const (
	repeatedLine = `args.lines.exists(a, args.lines.filter(b, b == a).size() > 1)`
	costlyRules  = `  - {name: repeats, effect: deny, tool: note, when: '` + repeatedLine + `'}
  - {name: late, effect: ask, tool: note, when: 'now > timestamp("2100-01-01T00:00:00Z")'}
`
	costlyClockRule = `  - {name: repeats, effect: deny, tool: note, when: 'now > timestamp("2000-01-01T00:00:00Z") && ` + repeatedLine + `'}
`
	// This one is refused, but only once it has had all of the loop that it may.
	inseparableRule = `  - {name: repeats, effect: deny, tool: note, when: 'args.lines.exists(a, now > timestamp(0) && args.lines.filter(b, b == a).size() > 1)'}
`
	allowNotes = "  - {name: notes, effect: allow, tool: note}\n"
	denyNotes  = "  - {name: no-notes, effect: deny, tool: note}\n"
)

type flood struct {
	name, rules string
	prepare     func(*server)
	run         load
}

// load starts callers that go on until ctx ends.
type load func(ctx context.Context, s *server, callers *sync.WaitGroup)

var floods = []flood{
	{name: "None", run: all()},
	{name: "300 callers propose 200 lines to a rule that compares every pair", rules: costlyRules, run: repeat(300, "agent", 0, notes(lines()))},
	{name: "The same, where that rule itself reads `now`", rules: costlyClockRule, run: repeat(300, "agent", 0, notes(lines()))},
	{name: "The same, where 20 rules read `now` for each line", rules: twenty(inseparableRule), run: repeat(300, "agent", 0, notes(lines()))},
	{
		name:    "200 callers read the first 50 of 100,000 records",
		prepare: func(s *server) { s.each(100_000, "feed", record) },
		run:     repeat(200, "feed", 0, get("/v1/records/items?limit=50")),
	},
	{name: "30 callers propose 900 KB of `[{},{},…]`", run: repeat(30, "agent", 0, notes(objects(900_000)))},
	{name: "380 callers propose 60 KB of `[{},{},…]`", run: repeat(380, "agent", 0, notes(objects(60_000)))},
	{name: "10 writes a second to a record that none of 10,000 stale orders reads", prepare: makeStale, run: repeat(1, "feed", 100*time.Millisecond, record)},
	{name: "250 event streams, and 100 writes a second", run: all(repeat(250, "auditor", 0, get("/v1/events")), repeat(1, "feed", 10*time.Millisecond, record))},
	{name: "380 callers propose 120 KB of text that waits", run: repeat(380, "agent", 0, notes(text()))},
	{name: "380 callers propose 120 KB of text that is denied", rules: denyNotes, run: repeat(380, "agent", 0, notes(text()))},
	{name: "380 callers list orders of 120 KB", prepare: makeLarge, run: repeat(380, "agent", 0, get("/v1/orders?limit=500"))},
	{name: "250 callers export a log of 25 MB", prepare: makeLarge, run: repeat(250, "auditor", 0, get("/v1/log"))},
	{name: "250 callers back up a log of 25 MB", prepare: makeLarge, run: repeat(250, "admin", 0, get("/v1/backup"))},
	{name: "250 event streams start at the beginning of that log", prepare: makeLarge, run: repeat(250, "auditor", 0, get(fromTheStart))},
	{name: "200 callers try a policy of 500 rules", run: repeat(200, "auditor", 0, trial())},
	{name: "200 callers preview a policy for 10,000 orders", prepare: makeStale, run: func(ctx context.Context, s *server, callers *sync.WaitGroup) {
		repeat(200, "admin", 0, func(int) request { return request{"POST", "/v1/policy/preview", s.policy + denyNotes} })(ctx, s, callers)
	}},
	{
		name: "A policy is installed over 200 approved orders of 200 lines, with `release_expired`", rules: costlyRules + allowNotes + "release_expired: true\n",
		prepare: func(s *server) { s.each(200, "agent", notes(lines())) },
		run: func(ctx context.Context, s *server, callers *sync.WaitGroup) {
			repeat(1, "admin", time.Second, func(i int) request { return request{"PUT", "/v1/policy", fmt.Sprintln(s.policy, "#", i)} })(ctx, s, callers)
		},
	},
	{name: "380 callers give an unknown token", run: repeat(380, "nobody", 0, get("/v1/budget"))},
}

func twenty(rule string) (rules string) {
	for i := range 20 {
		rules += strings.Replace(rule, "name: ", fmt.Sprintf("name: r%d-", i), 1)
	}
	return rules
}

func all(loads ...load) load {
	return func(ctx context.Context, s *server, callers *sync.WaitGroup) {
		for _, start := range loads {
			start(ctx, s, callers)
		}
	}
}

// repeat has callers of one token send numbered requests. After a refusal each
// waits a fifth of what Retry-After asks, which leaves the server some processor.
func repeat(count int, who string, pause time.Duration, next func(int) request) load {
	const afterRefusal = 200 * time.Millisecond
	return func(ctx context.Context, s *server, callers *sync.WaitGroup) {
		var number atomic.Int64
		for range count {
			callers.Go(func() {
				for ctx.Err() == nil {
					if s.flood(ctx, who, next(int(number.Add(1)))) {
						time.Sleep(pause)
					} else {
						time.Sleep(afterRefusal)
					}
				}
			})
		}
	}
}

func get(path string) func(int) request { return func(int) request { return request{"GET", path, ""} } }

func proposal(work string, number int, tool, arguments string) request {
	return request{"POST", "/v1/orders", fmt.Sprintf(`{"work":"%s-%d","tool":%q,"arguments":%s}`, work, number, tool, arguments)}
}

func notes(arguments string) func(int) request {
	return func(i int) request { return proposal("flood", i, "note", arguments) }
}

func record(i int) request {
	return request{"PUT", fmt.Sprint("/v1/records/items/", i), fmt.Sprintf(`{"stock":%d}`, i)}
}

func lines() string {
	var list []string
	for i := range 200 {
		list = append(list, fmt.Sprintf(`"line %d"`, i))
	}
	return `{"lines":[` + strings.Join(list, ",") + `]}`
}

func objects(size int) string { return `{"items":[{}` + strings.Repeat(",{}", size/3) + `]}` }

func text() string { return `{"text":"` + strings.Repeat("x", 120_000) + `"}` }

func trial() func(int) request {
	var policy strings.Builder
	policy.WriteString("operators: [operator]\ntools: {note: {}}\nrules:\n")
	for i := range 500 {
		fmt.Fprintf(&policy, "  - {name: r%d, effect: deny, when: 'size(args) > %[1]d && %s'}\n", i, repeatedLine)
	}
	quoted, _ := json.Marshal(policy.String()) // a string always encodes
	body := `{"tool":"note","arguments":{},"policy":` + string(quoted) + `}`
	return func(int) request { return request{"POST", "/v1/policy/test", body} }
}

func makeLarge(s *server) {
	next := notes(text())
	for i := range 100 {
		s.must("agent", next(i))
	}
}

// makeStale has 10,000 orders approved at a price that then changes.
func makeStale(s *server) {
	s.must("operator", request{"POST", "/v1/pause", ""})
	s.must("feed", request{"PUT", "/v1/records/prices/mug", `{"price":"1.00"}`})
	s.each(10_000, "agent", func(i int) request { return proposal("stale", i, "buy", "{}") })
	s.must("feed", request{"PUT", "/v1/records/prices/mug", `{"price":"2.00"}`})
	s.must("operator", request{"POST", "/v1/resume", ""})
	s.awaitIdle()
}
