package mutate

func init() {
	const arguments, inbox = "internal/tools/importer/orders_arguments.go", "internal/transport/inbox/"
	groups = append(groups, group{suite{"internal/cli", "TestScripts/(import_types|statements)"}, []mutant{
		{"files: an argument's type is asked for", arguments, "case !asText:", "case !asText || asOther:"},
		{"files: a misspelt agent", "internal/tools/importer/orders.go", "misspelt := !agents[row.Agent]", "misspelt := false && !agents[row.Agent]"},
		{"files: an import needs a yes", "internal/cli/import.go", "options.yes, plan,", "options.yes || !onTerminal(), plan,"},
		{"files: a row's currency", "internal/tools/audit/statement.go", "!table.CanMean(named, string(currency))", "false"},
		{"files: a currency under any header", "internal/tools/audit/statement_columns.go", "case !currencyKnown &&", "case false && !currencyKnown &&"},
	}}, group{suite{inbox, "Home"}, []mutant{
		{"files: a cookie counts only beneath its home", inbox + "login.go", "[]byte(v.home)) != 1", "[]byte(v.home)) < 0"},
		{"files: a cookie is sent only beneath its home", inbox + "home.go", `Path: home + "/"`, `Path: "/"`},
	}}, group{suite{"internal/tools/calibrate/chat", "Key"}, []mutant{
		{"files: a model's key stays with its maker", "internal/tools/calibrate/chat/chat.go", "if c.mayHaveKey() {", "if true {"},
	}})
}
