// Countersign-hook is `countersign hook` with nothing else linked in. It starts
// once for each tool call of a coding agent, and most of what the whole program
// would spend on one goes to libraries that initialise before it can do anything.
package main

import (
	"os"

	"github.com/countersign-ledger/countersign/internal/agent/hook"
)

func main() { hook.Main(os.Args[1:]) }
