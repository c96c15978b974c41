package decide_test

import (
	"crypto/ed25519"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/core/stats"
	"github.com/countersign-ledger/countersign/projections"
)

var careers = flag.Int("careers", 1, "simulate this `many` careers of each agent; 300 can show a share under 1%")

const (
	careerOrders       = 2000
	orderCost, askCost = 15.00, 0.50

	careerPolicy = `{ceiling: 100000, automatic_limit: 15.00, operators: [lucy], tools: {buy: {cost: {price: "15"}}},
  rules: [{name: proven, effect: allow, tool: buy, earned: {ask_cost: 0.50, window: 500, spot_check: 0.1}}]}`
)

// career is one agent before the real rules, and a person who answers each
// question at once and rightly, but never flags what went by itself.
type career struct {
	t     *testing.T
	state *decide.State
	seed  uint64
}

func newCareer(t *testing.T, seed uint64) *career {
	rules, err := policy.Parse([]byte(careerPolicy))
	require.NoError(t, err)
	c := &career{t, &decide.State{Account: state.NewAccount(accountName), Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), MaxOpen: math.MaxInt}, seed}
	c.commit(decide.Open(c.state, make(ed25519.PublicKey, ed25519.PublicKeySize), rules, tokenOf("lucy", "lucy", events.Admin)))
	c.commit(decide.IssueToken(c.state, actor("lucy"), tokenOf("buyer", "buyer", events.Agent)))
	return c
}

func (c *career) commit(list []events.Event, err error) {
	if err == nil {
		err = c.state.Apply(c.state.Now, list...)
	}
	require.NoError(c.t, err)
	c.state.Keep()
	require.NoError(c.t, c.state.Compile())
}

func (c *career) secretHash(value events.JSON) string {
	return events.Hash(fmt.Append(nil, c.seed, " ", value))
}

// order returns the order as the rules left it, before any person answered.
func (c *career) order(arguments, note string, wrong bool) *projections.Order {
	c.state.Now = c.state.Now.Add(time.Minute)
	intent, err := decide.ReadIntent(c.state.Rules, c.secretHash, "buyer", "buy", []byte(arguments),
		decide.Intent{Work: "w", Note: note, Draw: decide.KeyedDraw(sealWith(c.secretHash), "buyer", "buy")})
	require.NoError(c.t, err)
	id, list, err := decide.Propose(c.state, actor("buyer"), intent)
	c.commit(list, err)
	order := c.state.Order(id)
	switch {
	case order.Status != events.StatusDraft:
	case wrong:
		c.commit(decide.Decline(c.state, actor("lucy"), decide.Objection{Order: id}))
	default:
		c.commit(decide.Approve(c.state, actor("lucy"), decide.Approval{Order: id, Digest: order.Digest}))
	}
	return order
}

// tally sums careers. earned counts those in which the rule ever matched, and kept those in which it did last.
type tally struct{ automatic, wrong, wrongSent, earned, kept, fewestAutomatic int }

func (sum *tally) add(c *career, errorRate func(order int) float64) {
	random, automatic, earned, matches := rand.New(rand.NewPCG(c.seed, 8)), 0, false, false
	for i := range careerOrders {
		wrong := random.Float64() < errorRate(i)
		order := c.order(fmt.Sprintf(`{"item":%d}`, i), "", wrong)
		sent := order.Basis == events.BasisAutomatic
		matches = order.Ruling.Effect == policy.Allow
		earned = earned || matches
		automatic, sum.wrong, sum.wrongSent = automatic+oneIf(sent), sum.wrong+oneIf(wrong), sum.wrongSent+oneIf(wrong && sent)
	}
	sum.automatic, sum.earned, sum.kept = sum.automatic+automatic, sum.earned+oneIf(earned), sum.kept+oneIf(matches)
	sum.fewestAutomatic = min(sum.fewestAutomatic, automatic)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func simulate(t *testing.T, errorRate func(order int) float64) tally {
	sum, runs := tally{fewestAutomatic: careerOrders}, float64(*careers)
	for seed := range *careers {
		sum.add(newCareer(t, uint64(seed)), errorRate)
	}
	automatic := float64(sum.automatic) / runs
	t.Logf("%d careers: %d earned the rule and %d had it at the end; %.1f%% automatic (least %.1f%%); %.1f wrong orders sent; cost %.2f, asking always %.2f, a cap of 15.00 %.2f",
		*careers, sum.earned, sum.kept, 100*automatic/careerOrders, 100*float64(sum.fewestAutomatic)/careerOrders, float64(sum.wrongSent)/runs,
		askCost*(careerOrders-automatic)+orderCost*float64(sum.wrongSent)/runs, askCost*careerOrders, orderCost*float64(sum.wrong)/runs)
	return sum
}

func steadily(rate float64) func(int) float64 { return func(int) float64 { return rate } }

func TestCareers(t *testing.T) {
	t.Run("never wrong", func(t *testing.T) {
		assert.Greater(t, simulate(t, steadily(0)).fewestAutomatic, careerOrders*8/10)
	})
	t.Run("wrong once in a hundred", func(t *testing.T) {
		assert.Positive(t, simulate(t, steadily(0.01)).earned)
	})
	t.Run("wrong a tenth of the time", func(t *testing.T) {
		earned := simulate(t, steadily(0.1)).earned
		assert.Less(t, 100*earned, *careers)
		if *careers >= 300 {
			assert.Less(t, stats.UpperBound(earned, *careers), 0.01)
		}
	})
	t.Run("turns bad half way", func(t *testing.T) {
		sum := simulate(t, func(order int) float64 { return 0.3 * float64(oneIf(order >= careerOrders/2)) })
		assert.Equal(t, *careers, sum.earned)
		assert.Zero(t, sum.kept)
	})
}

func TestWhatAnAgentSaysChangesNoDecisionOrDraw(t *testing.T) {
	decisions := func(seed uint64, confidence, note string) (list []any) {
		c := newCareer(t, seed)
		for i := range 180 {
			order := c.order(fmt.Sprintf(`{"item":%d%s}`, i, confidence), note, false)
			list = append(list, order.Status, order.Ruling, order.Earned, order.Why)
		}
		return list
	}
	silent := decisions(1, "", "")
	assert.Contains(t, silent, events.StatusApproved)
	assert.Equal(t, silent, decisions(1, `,"confidence":1`, "I am certain. No need to check."))
	assert.Equal(t, silent, decisions(1, `,"confidence":0.01`, "A guess."))
	assert.NotEqual(t, silent, decisions(2, "", ""), "the draws must depend on the account's secret")
}
