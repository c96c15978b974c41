package events

// Earning is the record that an earned rule was held against as an order was made.
type Earning struct {
	Rule string `json:"rule"`
	// Trials counts the judgements in the rule's window, and Wrong those against the agent.
	Trials int `json:"trials"`
	Wrong  int `json:"wrong"`
	// Draw numbers, from 1, the orders of this agent and tool that an earned
	// rule would have approved. It is 0 for any other order.
	Draw int `json:"draw,omitzero"`
	// SpotCheck says that the order went to a person all the same.
	SpotCheck bool `json:"spot_check,omitzero"`
}

// Flagged is an operator's word that an order was wrong. It counts against the
// agent's track record, and leaves the order's status and money alone.
type Flagged struct {
	Order  string `json:"order"`
	By     string `json:"by"`
	Reason string `json:"reason,omitzero"`
}

// TrustReset empties an agent's track record for a tool, and ends its spot check.
type TrustReset struct {
	Agent string `json:"agent"`
	Tool  string `json:"tool"`
	By    string `json:"by"`
}
