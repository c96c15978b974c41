package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/tools/supplier"
)

const introduction = `An ice-cream shop lets an agent reorder stock, and Lucy approves what it buys.
Vanilla costs 2.50 a tub and strawberry 2.75, by the shop's own records. The
ceiling on all spending is 25.00, and nothing is approved automatically yet.

The supplier is another process, with its own database. Sending is paused until
step 9, so that there is time for things to change before an order leaves.
`

// chanceToSend is how long an executor is given to send what it must not.
const chanceToSend = 500 * time.Millisecond

// tally is what each step is checked by.
type tally struct {
	reserved, spent string
	supplierOrders  int
}

func (t tally) String() string {
	return fmt.Sprintf("reserved %s, spent %s, orders at the supplier %d", t.reserved, t.spent, t.supplierOrders)
}

var walkthrough = []struct {
	title string
	play  func(*story)
	want  tally
}{
	{"Asking twice makes one order", proposeTwice, tally{"0.00", "0.00", 0}},
	{"Only an operator approves, and only what they saw", approveWrongly, tally{"0.00", "0.00", 0}},
	{"Approving twice reserves the money once", approveTwice, tally{"15.00", "0.00", 0}},
	{"An approval does not follow an order to another address", moveSupplier, tally{"15.00", "0.00", 0}},
	{"A new proposal replaces the old, and a rule can approve it", sellATub, tally{"17.50", "0.00", 0}},
	{"A late retry revives nothing", retryTheOld, tally{"17.50", "0.00", 0}},
	{"Not even an operator can pass the ceiling", passTheCeiling, tally{"17.50", "0.00", 0}},
	{"A stricter policy reaches approved orders, and survives a restart", withdrawAndRestart, tally{"17.50", "0.00", 0}},
	{"An expired approval sends nothing", letApprovalExpire, tally{"17.50", "0.00", 0}},
	{"A current approval sends the order", approveAtLast, tally{"0.00", "17.50", 1}},
	{"Asking again buys nothing more", proposeOnceMore, tally{"0.00", "17.50", 1}},
}

// Play installs the shop on a stage, and plays and tells the walkthrough. It
// fails at the first step that does not go as it should.
func Play(ctx context.Context, stage Stage, out io.Writer) error {
	s := &story{shop: shop{Stage: stage}, ctx: ctx, out: out}
	defer s.disconnect()
	if err := s.open(ctx); err != nil {
		return fmt.Errorf("open the shop: %w", err)
	}
	if _, err := s.lucy.Pause(ctx); err != nil {
		return err
	}
	s.printf("%s", introduction)
	for i, step := range walkthrough {
		s.printf("\n%d. %s\n", i+1, step.title)
		step.play(s)
		if s.count(step.want); ctx.Err() != nil {
			return errors.New("the walkthrough was stopped before its end")
		}
		if s.err != nil {
			return fmt.Errorf("step %d of the walkthrough went wrong: %s", i+1, s.err.Error())
		}
	}
	s.readSupplier()
	return s.err
}

func proposeTwice(s *story) {
	s.six = s.propose("The agent proposes 6 tubs of vanilla.", tubs(6, vanilla), state{status: events.StatusDraft})
	s.check(s.six.Amount == "15.00", "6 tubs were priced at %s, not 15.00", s.six.Amount)
	again := s.propose("It proposes them again.", tubs(6, vanilla), state{status: events.StatusDraft})
	s.check(again.ID == s.six.ID, "the repeat made a second order")
}

func approveWrongly(s *story) {
	s.say("Lucy approves, quoting the digest of some other proposal.")
	s.refused(refusal.DigestMismatch, s.lucy, s.six.ID, strings.Repeat("0", len(s.six.Digest)))
	s.say("The agent approves its own order.")
	s.refused(refusal.Forbidden, s.agent, s.six.ID, s.six.Digest)
}

var approvedByLucy = state{events.StatusApproved, events.BasisOperator, "paused"}

func approveTwice(s *story) {
	s.approve("Lucy approves, quoting the order's own digest.", s.six, approvedByLucy)
	s.approve("She approves again.", s.six, approvedByLucy)
}

func moveSupplier(s *story) {
	s.setPolicy("The supplier's address changes in the policy.", s.SupplierURL+"/elsewhere", "0")
	s.look(s.six, 0, state{events.StatusApproved, events.BasisOperator, "stale"})
	s.setPolicy("It changes back.", s.SupplierURL, "0")
	s.look(s.six, 0, approvedByLucy)
}

func sellATub(s *story) {
	s.setPolicy("The policy's automatic_limit becomes 20.00.", s.SupplierURL, "20.00")
	s.say("A tub of vanilla is sold, so the shop now needs 7.")
	_, err := s.admin.PatchRecord(s.ctx, products, client.Record{Name: vanilla, Value: `{"on_hand":1}`})
	s.fail(err)
	s.seven = s.propose("The agent proposes 7.", tubs(7, vanilla), state{events.StatusApproved, events.BasisAutomatic, "paused"})
	old := s.look(s.six, 0, state{status: events.StatusRevoked})
	s.check(old.SupersededBy == s.seven.ID, "the order for 6 does not point to the order for 7")
}

func retryTheOld(s *story) {
	again := s.propose("The agent proposes 6 again.", tubs(6, vanilla), state{status: events.StatusRevoked})
	s.check(again.ID == s.six.ID, "the repeat made another order")
}

func passTheCeiling(s *story) {
	four := s.propose("The agent proposes 4 tubs of strawberry.", tubs(4, strawberry), state{status: events.StatusDraft, hold: "over_budget"})
	s.check(four.Amount == "11.00", "4 tubs were priced at %s, not 11.00", four.Amount)
	s.say("Lucy tries to approve them all the same.")
	s.refused(refusal.OverBudget, s.lucy, four.ID, four.Digest)
	s.say("She revokes the draft.")
	revoked, err := s.lucy.Revoke(s.ctx, four.ID, client.ReasonRequest{Reason: "over the ceiling"})
	s.expect(revoked, err, state{status: events.StatusRevoked})
}

func withdrawAndRestart(s *story) {
	s.setPolicy("The policy's automatic_limit goes back to 0.", s.SupplierURL, "0")
	s.say("The service stops, and starts again from its log.")
	s.restart()
	s.look(s.seven, 0, state{events.StatusApproved, events.BasisAutomatic, "automatic_withdrawn"})
}

func letApprovalExpire(s *story) {
	s.say("Lucy approves the 7, for one second only, and that second passes.")
	_, err := s.lucy.Approve(s.ctx, s.seven.ID, client.ApproveRequest{Digest: s.seven.Digest, TTL: "1s"})
	s.fail(err)
	expired := state{events.StatusApproved, events.BasisOperator, "approval_expired"}
	s.awaitHold(s.seven, expired.hold)
	s.say("She resumes sending.")
	if s.err == nil {
		_, err = s.lucy.Resume(s.ctx)
		s.fail(err)
	}
	s.look(s.seven, chanceToSend, expired)
}

func approveAtLast(s *story) {
	s.say("Lucy approves again. Everything is checked once more, and the order is sent.")
	_, err := s.lucy.Approve(s.ctx, s.seven.ID, client.ApproveRequest{Digest: s.seven.Digest})
	s.fail(err)
	s.seven = s.look(s.seven, patience, state{status: events.StatusConfirmed})
}

func proposeOnceMore(s *story) {
	again := s.propose("The agent proposes 7 again.", tubs(7, vanilla), state{status: events.StatusConfirmed})
	s.check(again.ID == s.seven.ID && again.Receipt != "" && again.Receipt == s.seven.Receipt, "the repeat did not return the same order and receipt")
	s.say("It gets the same order, with the same receipt.")
}

// readSupplier checks the end of the story against a witness that shares
// nothing with the ledger.
func (s *story) readSupplier() {
	orders, err := supplier.ReadOrders(s.SupplierDatabase)
	s.fail(err)
	if s.check(len(orders) == 1, "the supplier's database has %d orders, not 1", len(orders)); s.err != nil {
		return
	}
	order := orders[0]
	var bought struct {
		SKU      string `json:"sku"`
		Quantity int    `json:"quantity"`
	}
	s.fail(json.Unmarshal(order.Body, &bought))
	s.printf("\nThe supplier's own database:\n")
	s.say(fmt.Sprintf("%s: %d × %s, id %.8s, requests received: %d", order.Status, bought.Quantity, bought.SKU, order.ID, order.Requests))
	s.check(order.ID == s.seven.ID && order.Status == "ACCEPTED" && bought.SKU == vanilla && bought.Quantity == 7,
		"the supplier's order is not the approved one for 7 tubs of vanilla")
	s.check(order.Requests == 1, "the order reached the supplier %d times, not once", order.Requests)
	s.printf("\nAll as it should be: one order, %d tubs, %s reserved, %s spent.\n", bought.Quantity, s.last.reserved, s.last.spent)
}
