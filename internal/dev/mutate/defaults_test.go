package mutate

func init() {
	const address = "internal/core/policy/address.go"
	groups = append(groups, group{suite{"internal/core/policy", "WouldLeak"}, []mutant{
		{"defaults: a credential is not written out", address, "credentialName.MatchString(name) &&", "false &&"},
		{"defaults: a header's secret is encrypted", address, "|| slices.ContainsFunc(slices.Collect(maps.Values(headers))", "&& slices.ContainsFunc(slices.Collect(maps.Values(headers))"},
	}}, group{suite{"internal/core/decide", "TooLarge|IsPending|Scripts/an_order_that_waits"}, []mutant{
		{"defaults: an unread body confirms nothing", "internal/core/decide/answer_http.go", "answer.TooLarge && answer.Status/100 == 2", "false"},
		{"defaults: a pending answer confirms nothing", "internal/core/policy/response_failure.go", "slices.Contains(pendingWords, separators.Replace(text))", "false"},
	}}, group{suite{"internal/store/broker", "AWordIsTaken"}, []mutant{
		{"defaults: no word outweighs a broker's own", "internal/store/broker/synced.go", "case errors.Is(err, errNotSynced):", "case !vouched && errors.Is(err, errNotSynced):"},
	}})
}
