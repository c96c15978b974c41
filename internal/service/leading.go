package service

import "github.com/countersign-ledger/countersign/internal/core/policy"

// LeadingOf names the arguments of a tool that a page shows first.
func (c *Caller) LeadingOf(tool string) policy.Leading { return c.tenant.rules.Load().LeadingOf(tool) }
