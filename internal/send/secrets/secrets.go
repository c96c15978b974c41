// Package secrets fills in the ${NAME} placeholders of one account's policy,
// and takes the values out again from whatever a receiver says back. No error
// of this package holds a value.
package secrets

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// defaultAccount is the one account that may read variables by their bare names.
const defaultAccount = "default"

var (
	placeholder = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
	// spellable accounts have variables of their own. In upper case none holds
	// "__" or ends in "_", so the first "__" of a variable always ends its account.
	spellable = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

// Store is one account's secrets. It keeps none in memory, so a change takes
// effect at the next use. It is safe for concurrent use.
type Store struct {
	dir, account string
}

// New returns the secrets in dir/ACCOUNT.env, and after those the ones in the
// environment: COUNTERSIGN_SECRET_<ACCOUNT>__NAME and, for the account
// "default", NAME itself. With an empty dir no file is read.
func New(dir, account string) *Store { return &Store{dir: dir, account: account} }

// Expand replaces each ${NAME} with its value, exactly as it is.
func (s *Store) Expand(template string) (string, error) {
	return s.Begin().expand(template, func(_, value string) (string, error) { return value, nil })
}

// variables lists where in the environment a secret may be, first choice first.
func (s *Store) variables(name string) []string {
	var list []string
	if spellable.MatchString(s.account) {
		list = append(list, "COUNTERSIGN_SECRET_"+strings.ToUpper(strings.ReplaceAll(s.account, "-", "_"))+"__"+name)
	}
	upper := strings.ToUpper(name) // Windows ignores the case of a variable
	if s.account == defaultAccount && !strings.HasPrefix(upper, "COUNTERSIGN_") && !strings.HasPrefix(upper, "NATS_") {
		list = append(list, name)
	}
	return list
}

func (s *Store) value(file envFile, name string) (string, error) {
	entry := file[name]
	if entry.badLine > 0 {
		return "", fmt.Errorf("the secret %s is not quoted properly on line %d of %s; use straight quotes, and close them on that line, with only a comment after it", name, entry.badLine, s.fileName())
	}
	value := entry.value
	for _, variable := range s.variables(name) {
		value = cmp.Or(value, os.Getenv(variable))
	}
	if value == "" {
		return "", s.missing(name)
	}
	return value, nil
}

func (s *Store) missing(name string) error {
	var places []string
	if s.dir != "" {
		places = append(places, "in "+s.fileName())
	}
	if variables := s.variables(name); len(variables) > 0 {
		places = append(places, "as the sender's environment variable "+variables[0])
	}
	return fmt.Errorf("the secret %s is not set; set it %s", name, cmp.Or(strings.Join(places, " or "), "in a secrets file"))
}

// fileName leaves out the data directory, since an account's users read it.
func (s *Store) fileName() string { return "secrets/" + s.account + ".env" }
