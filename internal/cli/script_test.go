//go:build unix

package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/examples/shop"
	"github.com/countersign-ledger/countersign/internal/cli"
	"github.com/countersign-ledger/countersign/internal/tools/demo"
	"github.com/countersign-ledger/countersign/internal/tools/supplier"
	"github.com/countersign-ledger/countersign/testharness"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"countersign": func() {
			if len(os.Args) > 1 && os.Args[1] == demo.SupplierCommand {
				os.Args = append(os.Args, strings.Fields(os.Getenv("SUPPLIER_FAULTS"))...)
			}
			os.Exit(cli.Countersign())
		},
		"executor":  func() { os.Exit(cli.Executor()) },
		"projector": func() { os.Exit(cli.Projector()) },
		"supplier":  func() { os.Exit(supplier.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DOCS", filepath.Join(root, "docs", "reference", "commands.md"))
			env.Setenv("EXAMPLES", filepath.Join(root, "examples"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("COUNTERSIGN_URL", "no server yet") // so that no script reaches the default address
			env.Values[processesKey{}] = map[string]*process{}
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": plain(exits), "capture": plain(capture), "await": plain(await), "field": plain(field),
			"spawn": plain(spawn), "signal": plain(signal), "ends": plain(ends), "gone": plain(gone),
			"shop": plain(openShop), "startsupplier": plain(startSupplier), "supplied": plain(supplied), "broker": plain(startBroker),
			"examples": plain(runExamples), "typed": plain(typed), "interlope": plain(interlope),
		},
	})
}

type testKey struct{}

func plain(command func(*testscript.TestScript, ...string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args...)
	}
}

// exits CODE PROGRAM ARGUMENT...
func exits(ts *testscript.TestScript, args ...string) {
	checkExit(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func checkExit(ts *testscript.TestScript, want string, err error) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("the exit code is %d, not %s", code, want)
	}
}

// capture VARIABLE FILE PATTERN keeps the pattern's first group.
func capture(ts *testscript.TestScript, args ...string) {
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("nothing in %s matches %s", args[1], args[2])
	}
	ts.Setenv(args[0], match[1])
}

// field VARIABLE NAME keeps a member of the JSON object on standard output.
func field(ts *testscript.TestScript, args ...string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	if object[args[1]] == nil {
		ts.Fatalf("the output has no %q", args[1])
	}
	ts.Setenv(args[0], fmt.Sprint(object[args[1]]))
}

// await FILE PATTERN waits for another process to write a match.
func await(ts *testscript.TestScript, args ...string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	eventually(ts, args[0]+" to match "+args[1], func() bool {
		content, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(content)
	})
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

func startBroker(ts *testscript.TestScript, _ ...string) {
	ts.Setenv("NATS_URL", testharness.StartBroker(ts.Value(testKey{}).(testing.TB)).URL())
}

// startsupplier FLAG... starts a supplier, and writes the shop's policy for it
// to examples/shop/policy.yaml.
func startSupplier(ts *testscript.TestScript, flags ...string) {
	spawn(ts, append([]string{"supplier", "supplier", "--database", "supplier.db", "--listen", "127.0.0.1:0"}, flags...)...)
	await(ts, "supplier.out", `http://.*\n`)
	capture(ts, "SUPPLIER", "supplier.out", `(http://.*)`)
	ts.Check(os.MkdirAll(ts.MkAbs("examples/shop"), 0o700))
	policy := strings.ReplaceAll(string(shop.Policy), "http://127.0.0.1:9000", ts.Getenv("SUPPLIER"))
	ts.Check(os.WriteFile(ts.MkAbs("examples/shop/policy.yaml"), []byte(policy), 0o600))
}

// shop SUPPLIER-FLAG... serves the shop. It sets $ADMIN and $AGENT, and makes Lucy the caller.
func openShop(ts *testscript.TestScript, flags ...string) {
	startSupplier(ts, flags...)
	spawn(ts, "serve", "countersign", "serve", "--data", "data", "--listen", "127.0.0.1:0", "--policy", "examples/shop/policy.yaml")
	useServer(ts, "serve.out")
	capture(ts, "ADMIN", "data/admin.token", `(\S+)`)
	asAdmin := func(args ...string) string {
		ts.Check(ts.Exec("countersign", append(args, "--token", ts.Getenv("ADMIN"))...))
		return strings.TrimSpace(ts.ReadFile("stdout"))
	}
	asAdmin("records", "put", "products", "SKU-VANILLA", `{"price_cents":250,"on_hand":2,"reorder_point":8}`)
	ts.Setenv("AGENT", asAdmin("token", "create", "buyer", "--role", "agent"))
	ts.Setenv("COUNTERSIGN_TOKEN", asAdmin("token", "create", "lucy", "--role", "operator"))
}

func useServer(ts *testscript.TestScript, output string) {
	await(ts, output, `^listening on .*\n`)
	capture(ts, "COUNTERSIGN_URL", output, `^listening on (.*)`)
}

// supplied COUNT checks the supplier's own database.
func supplied(ts *testscript.TestScript, args ...string) {
	orders, err := supplier.ReadOrders(ts.MkAbs("supplier.db"))
	ts.Check(err)
	if strconv.Itoa(len(orders)) != args[0] {
		ts.Fatalf("the supplier has %d orders, not %s", len(orders), args[0])
	}
}
