// Countersign is the service and its command line: an agent proposes an effect,
// a person or a rule approves it, and the service sends it once.
package main

import (
	"os"

	"github.com/countersign-ledger/countersign/internal/cli"
	_ "github.com/countersign-ledger/countersign/internal/hook/early"
)

func main() { os.Exit(cli.Countersign()) }
