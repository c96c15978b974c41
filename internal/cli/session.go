package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/charset"
)

const (
	maxInputBytes = 1 << 20 // the most that the server takes in a request
	orderIDLength = 32
)

var hexDigits = regexp.MustCompile(`^[0-9a-f]+$`)

// session is one run of a command.
type session struct {
	ctx    context.Context
	api    *client.Client // nil until the command has connected
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
	asJSON bool
}

// remark tells a person something beside the answer.
func (s *session) remark(what text) {
	if !s.asJSON {
		s.alert(what)
	}
}

// alert is a remark that is made with --json too.
func (s *session) alert(what text) { _, _ = fmt.Fprint(s.stderr, what) }

// alone gives a command that needs no server its work.
func alone(command *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print JSON, for programs")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		return run(&session{cmd.Context(), nil, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), *asJSON}, args)
	}
	return command
}

// calling gives a command the flags of a client, and its work.
func calling(command *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	clientflags.AddFlags(command.Flags())
	return alone(command, func(s *session, args []string) (err error) {
		if s.api, err = connect(command); err != nil {
			return err
		}
		defer s.api.Close()
		return run(s, args)
	})
}

// onOrder is calling for a command whose first argument names an order.
func onOrder(command *cobra.Command, run func(s *session, id string, args []string) error) *cobra.Command {
	return calling(command, func(s *session, args []string) error {
		id, err := s.orderID(args[0])
		if err != nil {
			return err
		}
		return run(s, id, args)
	})
}

func connect(command *cobra.Command) (*client.Client, error) {
	token := clientflags.Token(command.Flags())
	if token == "" {
		return nil, usagef("there is no token; set %s or pass --token. The first is in admin.token, in the server's data directory", clientflags.TokenVariable)
	}
	api, err := client.New(clientflags.URL(command.Flags()), token)
	if err != nil {
		return nil, usageError{err}
	}
	return api, nil
}

// orderID turns a unique prefix into a whole id.
func (s *session) orderID(prefix string) (string, error) {
	if len(prefix) != orderIDLength || !hexDigits.MatchString(prefix) {
		// An imported order may have kept an id of any form.
		if order, err := s.api.Order(s.ctx, prefix); err == nil {
			return order.ID, nil
		} else if prefix != "" && !errors.Is(err, client.ErrNotFound) {
			return "", err
		}
	}
	prefix = strings.ToLower(prefix)
	if !hexDigits.MatchString(prefix) || len(prefix) > orderIDLength {
		return "", usagef("ID is an order's %d hex digits, or the first few, or an imported order's whole id; `countersign orders` lists them", orderIDLength)
	}
	if len(prefix) == orderIDLength {
		return prefix, nil
	}
	page, err := s.api.Orders(s.ctx, client.OrderFilter{IDPrefix: prefix, Limit: 2})
	if err != nil {
		return "", err
	}
	var ids []string
	for _, order := range page.Orders {
		ids = append(ids, order.ID)
	}
	return only("order", prefix, ids, "orders")
}

func only(what, prefix string, ids []string, lister string) (string, error) {
	switch len(ids) {
	case 0:
		return "", refusal.New(refusal.NotFound, "No %s's id begins with %s. See `countersign %s`.", what, prefix, lister)
	case 1:
		return ids[0], nil
	}
	return "", refusal.New(refusal.InvalidRequest, "More than one %s's id begins with %s, such as %s and %s. Give more digits.", what, prefix, ids[0], ids[1])
}

// readJSON reads an argument that is JSON itself, @FILE, or - for standard
// input. A fault gets the code that the server would give it.
func (s *session) readJSON(name, argument string, code refusal.Code) (value events.JSON, err error) {
	raw := []byte(argument)
	if path, isFile := strings.CutPrefix(argument, "@"); isFile || argument == "-" {
		if raw, err = s.readFile(path); err != nil {
			return "", err
		}
		decoded, err := charset.Decode(raw, encoding.Nop)
		if err != nil {
			return "", refusal.New(code, "%s: %v.", name, err)
		}
		raw = []byte(decoded)
	}
	if value, err = events.Canonical(raw); err != nil {
		return "", refusal.New(code, "%s: %v.", name, err)
	}
	return value, nil
}

// open opens a file, or standard input for the path -.
func (s *session) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(s.stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the file's name", err)
	}
	return file, nil
}

func (s *session) readFile(path string) ([]byte, error) {
	source, err := s.open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	content, err := io.ReadAll(io.LimitReader(source, maxInputBytes+1))
	if len(content) > maxInputBytes {
		return nil, refusal.New(refusal.TooLarge, "The input is larger than 1 MiB, the limit of a request. Send less.")
	}
	return content, err
}

// reading makes a command that takes no arguments, and prints the answer of one call.
func reading[T any](name, short string, call func(*client.Client, context.Context) (T, error), forPeople func(T) text) *cobra.Command {
	return calling(&cobra.Command{Use: name, Short: short, Args: takes()}, func(s *session, _ []string) error {
		return printed(s, forPeople)(call(s.api, s.ctx))
	})
}

// printed returns what prints a call's answer, unless the call failed.
func printed[T any](s *session, forPeople func(T) text) func(T, error) error {
	return func(answer T, err error) error {
		if err != nil {
			return err
		}
		return s.print(answer, forPeople(answer))
	}
}

// readFrom reads a file or standard input, and names it in any fault.
func readFrom[T any](s *session, path string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := s.open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	value, err = read(file)
	return value, blame(path, err)
}
