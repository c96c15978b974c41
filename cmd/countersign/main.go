// Countersign is the service and its command line: an agent proposes an effect,
// a person or a rule approves it, and the service sends it once.
package main

import (
	"os"

	_ "github.com/countersign-ledger/countersign/internal/agent/hook/early"
	"github.com/countersign-ledger/countersign/internal/cli"
)

func main() { os.Exit(cli.Countersign()) }
