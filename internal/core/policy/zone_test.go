package policy_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func TestOnlyAZoneThatThePolicyNamesIsTheDefaultOfBudgets(t *testing.T) {
	const budgets = "budgets:\n- {name: a, limit: 1, period: day, zone: Europe/London}\n- {name: b, limit: 1, period: month}\n- {name: c, limit: 1}\n"
	for source, want := range map[string][]string{
		"ceiling: 1":                   {"UTC"},
		"zone: Asia/Tokyo":             {"Asia/Tokyo"},
		budgets:                        {"Europe/London", "Europe/London", "UTC", ""},
		budgets + "zone: Asia/Tokyo\n": {"Asia/Tokyo", "Europe/London", "Asia/Tokyo", ""},
	} {
		p, err := policy.Parse([]byte(source))
		require.NoError(t, err)
		zones := []string{p.Zone().String()}
		for _, budget := range p.Limits.Budgets {
			zones = append(zones, budget.Zone)
		}
		require.Equal(t, want, zones, source)
	}
	_, err := policy.Parse([]byte("zone: Tokyo"))
	require.ErrorContains(t, err, "write an IANA name")
}
