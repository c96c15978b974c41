// Package early runs `countersign hook` before the rest of the program has
// initialised. The hook starts once for each tool call, and it uses neither
// the broker nor the server, whose initialising would be a fifth of the
// processor time that it takes to start. Importing the package is what acts.
//
// Go initialises packages in the order of their paths, each as soon as its
// imports are ready, so this one must import little. The order bears only on
// speed: any command line that is not a plain run is left to package cli.
package early

import (
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/countersign-ledger/countersign/internal/agent/hook"
	_ "github.com/countersign-ledger/countersign/internal/agent/hook/early/nogc"
)

func init() {
	if len(os.Args) < 2 || os.Args[1] != "hook" {
		return
	}
	set := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := hook.AddFlags(set)
	if set.Parse(os.Args[2:]) == nil && set.NArg() == 0 {
		flags.Exit(nil)
	}
}
