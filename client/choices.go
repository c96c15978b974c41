package client

// Choice is something that the reader of an order or a mandate may do with it.
type Choice struct {
	Action string `json:"action" enum:"approve,decline,revoke,revise,resolve,adjust,flag,finish,sign,refuse" doc:"The last part of the route that does it."`
	Effect string `json:"effect,omitempty" enum:"authorizes,held,counts,none" doc:"For an approval: the order could then go; it would have enough approvals but be held; others must approve too; or it would come no nearer to going."`
	Detail string `json:"detail" doc:"What doing it would bring about, in a sentence."`
}

// Choices is all that the reader of an order may do with it.
type Choices []Choice

// Find returns the choice with an action, or nil if the reader may not take that.
func (c Choices) Find(action string) *Choice {
	for i := range c {
		if c[i].Action == action {
			return &c[i]
		}
	}
	return nil
}
