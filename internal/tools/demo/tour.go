package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

var tour = template.Must(template.New("tour").Parse(`An ice-cream shop is running at {{.URL}}, and its supplier at
{{.SupplierURL}}. Its agent has proposed 6 tubs of vanilla, for
{{.Draft.Amount}} {{.Draft.Currency}}, and is waiting for an operator. You are the operator, Lucy.

Open her inbox with this link, which works once, within ten minutes:

{{.SignIn}}

After that, sign in at {{.URL}} with her token, which is below.

Or, in another terminal, take Lucy's token, and keep the agent's at hand:

    export COUNTERSIGN_URL={{.URL}}
    export COUNTERSIGN_TOKEN={{.Lucy}}
    AGENT={{.Agent}}

See what is waiting, and exactly what would be sent:

    {{.Program}} orders
    {{.Program}} show {{.ID}}

Approve it. You are shown the proposal and asked; answer y:

    {{.Program}} approve {{.ID}}

See the supplier's receipt, and the money spent:

    {{.Program}} show {{.ID}} --wait 10s
    {{.Program}} budget

As the agent, ask for the same again, which buys nothing more. Then ask for
strawberry, which is held, since it would pass the ceiling of 25.00:

    {{.Program}} propose order_stock '{"sku":"SKU-VANILLA","quantity":6}' --work monday --token "$AGENT"
    {{.Program}} propose order_stock '{"sku":"SKU-STRAWBERRY","quantity":4}' --work monday --token "$AGENT"

To change the policy or the stock, use the admin's token:

    ADMIN={{.Admin}}
    {{.Program}} policy show --token "$ADMIN"
    {{.Program}} records list products --token "$ADMIN"

Press Ctrl-C here to stop the demo and delete its data.
`))

// stayUp leaves a draft waiting, says what to type, and returns when ctx ends
// or the service fails.
func stayUp(ctx context.Context, stage Stage, failed <-chan error, out io.Writer) error {
	s := shop{Stage: stage}
	defer s.disconnect()
	if err := s.open(ctx); err != nil {
		return fmt.Errorf("open the shop: %w", err)
	}
	intent := tubs(6, vanilla)
	intent.Note = "Only 2 tubs are left."
	draft, err := s.agent.Propose(ctx, intent)
	if err != nil {
		return err
	}
	login, err := s.lucy.Login(ctx)
	if err != nil {
		return err
	}
	if err := tour.Execute(out, map[string]any{
		"Program": shellWord(startedBy()), "URL": s.URL, "SupplierURL": s.SupplierURL, "Draft": draft, "ID": draft.ID[:8],
		"Lucy": s.lucyToken, "Agent": s.agentToken, "Admin": s.AdminToken, "SignIn": login.URL,
	}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// startedBy is this program's name, in a form that works from any directory.
func startedBy() string {
	program := os.Args[0]
	if absolute, err := filepath.Abs(program); err == nil && filepath.Base(program) != program {
		return absolute
	}
	return program
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
