package policy

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

// cost is a price times a quantity.
type cost struct {
	price, quantity number
	// inMinorUnits tells a price_minor from a price.
	inMinorUnits bool
	// currency, if set, gives that of the call.
	currency *expression
}

// number is a decimal that the file gives outright, or an expression for one.
type number struct {
	fixed      string
	expression *expression
}

var (
	decimal       = pattern.Lazy(`^[0-9]{1,40}(\.[0-9]{1,40})?$`)
	meantAsNumber = regexp.MustCompile(`^[-$€£]?[0-9][0-9.,_]*$`)
)

func (r *reader) cost(n *node) *cost {
	c := &cost{quantity: number{fixed: "1"}}
	r.fields(n, "a cost", fields{
		{"price", func(v *node) { c.price = r.price(v) }},
		{"price_minor", func(v *node) { c.price, c.inMinorUnits = r.number(v), true }},
		{"quantity", func(v *node) { c.quantity = r.number(v) }},
		{"currency", func(v *node) { c.currency = r.expression(v, asName) }},
	})
	if (n.child("price") == nil) == (n.child("price_minor") == nil) {
		r.fail(n, "a cost needs exactly one of price (as in 12.50) and price_minor (as in 1250)")
	}
	if r.err == nil && c.price.expression == nil {
		_, err := c.unitPrice(nil, r.policy.Limits.Currency)
		r.failOn(n, err)
	}
	return c
}

func (r *reader) price(n *node) number {
	if meantAsNumber.MatchString(r.text(n)) {
		return number{fixed: r.policy.Limits.Currency.Format(r.amount(n))}
	}
	return r.number(n)
}

func (r *reader) number(n *node) number {
	text := r.unambiguous(n)
	if !meantAsNumber.MatchString(text) {
		return number{expression: r.expression(n, asNumber)}
	}
	if !decimal(text) {
		r.fail(n, "%s: %.50q is not a number that a cost can use; write digits with no sign, symbol or separators", n.key, text)
	}
	return number{fixed: text}
}

// text gives the number in decimal. A JSON number is exactly its shortest
// decimal text, so no arithmetic is ever done on a float.
func (n number) text(s *scope) (string, error) {
	if n.expression == nil {
		return n.fixed, nil
	}
	value, err := n.expression.eval(s)
	if err != nil {
		return "", err
	}
	switch v := value.(type) {
	case types.Int:
		return strconv.FormatInt(int64(v), 10), nil
	case types.Uint, types.String:
		return fmt.Sprint(v.Value()), nil
	case types.Double:
		return strconv.FormatFloat(float64(v), 'f', -1, 64), nil
	}
	return "", fmt.Errorf("%s gives %s, not a number", clip(n.expression.text, 80), value.Type().TypeName())
}

func (n number) exact(s *scope, what string) (*big.Rat, error) {
	text, err := n.text(s)
	if err != nil {
		return nil, err
	}
	if whole, err := strconv.ParseUint(text, 10, 64); err == nil && len(text) <= 40 {
		return new(big.Rat).SetUint64(whole), nil
	}
	if !decimal(text) {
		return nil, fmt.Errorf("the %s is %.50q, but must be zero or more, in at most 40 plain digits", what, text)
	}
	value, _ := new(big.Rat).SetString(text)
	return value, nil
}

func (c *cost) unitPrice(s *scope, currency events.Currency) (events.Amount, error) {
	if c.inMinorUnits {
		minor, err := c.price.exact(s, "price")
		if err != nil {
			return 0, err
		}
		return wholeAmount(minor, currency, "price")
	}
	text, err := c.price.text(s)
	if err != nil {
		return 0, err
	}
	return currency.Parse(text)
}

// checkCurrency refuses a call whose price would be booked as an amount of another currency.
func (c *cost) checkCurrency(s *scope, account events.Currency) error {
	if c == nil || c.currency == nil {
		return nil
	}
	value, err := c.currency.eval(s)
	if err != nil {
		return cannot("work out the currency", err)
	}
	switch code, isText := value.(types.String); {
	case !isText:
		return cannot("work out the currency", fmt.Errorf("%s gives %s, not a code such as USD", clip(c.currency.text, 80), value.Type().TypeName()))
	case len(code) != len(account) || !strings.EqualFold(string(code), string(account)):
		return refuse(refusal.CheckFailed, "the call is in %.20q, and this account counts %s only; make it through an account in that currency", string(code), account)
	}
	return nil
}

func (c *cost) amount(s *scope, currency events.Currency) (events.Amount, error) {
	if c == nil {
		return 0, nil
	}
	price, err := c.unitPrice(s, currency)
	if err != nil {
		return 0, err
	}
	quantity, err := c.quantity.exact(s, "quantity")
	if err != nil {
		return 0, err
	}
	return wholeAmount(quantity.Mul(quantity, new(big.Rat).SetInt64(int64(price))), currency, "total")
}

func wholeAmount(minor *big.Rat, currency events.Currency, what string) (events.Amount, error) {
	if !minor.IsInt() {
		return 0, fmt.Errorf("the %s is finer than %s allows, and amounts are never rounded", what, currency)
	}
	if whole := minor.Num(); whole.IsInt64() && whole.Int64() <= int64(events.MaxAmount) {
		return events.Amount(whole.Int64()), nil
	}
	return 0, fmt.Errorf("the %s is too large; the most is %s %s", what, currency.Format(events.MaxAmount), currency)
}
