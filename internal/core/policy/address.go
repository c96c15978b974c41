package policy

import (
	"errors"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/countersign-ledger/countersign/events"
)

const (
	maxURLBytes      = 2048
	orderPlaceholder = "{order}"
)

var (
	secret           = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
	credentialName   = regexp.MustCompile(`(?i)authorization|cookie|password|secret|token|(^|[-_])key$|apikey|auth$`)
	secretBeforePath = regexp.MustCompile(`^([^/?]*//)?[^/?]*\$\{`)
)

func (r *reader) address(n *node, protocol string) string {
	address := r.text(n)
	r.failOn(n, checkSecrets(address))
	r.failOn(n, checkURL(address))
	if protocol == events.ProtocolReceipt && !strings.Contains(address, orderPlaceholder) {
		r.fail(n, "url: the address must hold {order} in its path or query, so that an order can be looked up; add it")
	}
	r.checkQuery(n, address)
	return address
}

// checkQuery objects to a credential that is written out in an address.
func (r *reader) checkQuery(n *node, address string) {
	_, query, _ := strings.Cut(address, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(parameter, "="); value != "" && !strings.Contains(value, orderPlaceholder) {
			r.checkCredential(n, "parameter", name, value)
		}
	}
}

// checkCredential never quotes the value, which may be a secret.
func (r *reader) checkCredential(n *node, what, name, value string) {
	if credentialName.MatchString(name) && !secret.MatchString(value) {
		r.object(n, "the %s %s names no secret, so its value would stay in the log for good, where auditors read it; "+
			"write ${NAME} in its place, and put the value among the account's secrets", what, name)
	}
}

// checkEncrypted objects to plain http beyond this machine where it would carry a secret.
func (r *reader) checkEncrypted(n *node, address string, headers map[string]string, advice string) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" || isLoopback(u.Hostname()):
	case secret.MatchString(address) || slices.ContainsFunc(slices.Collect(maps.Values(headers)), secret.MatchString):
		r.object(n, "secrets would go to %s unencrypted; %s", u.Hostname(), advice)
	default:
		r.warn(n, "orders go to %s unencrypted; %s", u.Hostname(), advice)
	}
}

func checkSecrets(text string) error {
	switch {
	case strings.Contains(text, "$"+orderPlaceholder):
		return errors.New("${order} could be a secret or the order's id; drop the $, or give the secret another name")
	case strings.Contains(secret.ReplaceAllString(text, "x"), "${"):
		return errors.New("a secret is written ${NAME}, with letters, digits and _ only and no digit first; correct it")
	}
	return nil
}

// checkURL never quotes the address, which may hold a password.
func checkURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case len(address) > maxURLBytes:
		return errors.New("the address is too long; keep it within 2,048 bytes")
	case secretBeforePath.MatchString(address):
		return errors.New("a secret may stand only in the path or query, since an approval covers the host; write out the host")
	case err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || !validPort(u.Port()) ||
		strings.ContainsFunc(address, unicode.IsSpace):
		return errors.New("this is not an http or https address; write it as in https://supplier.example/orders/{order}")
	case u.User != nil:
		return errors.New("the address holds a user or password, which would stay in the log for good; remove it")
	case strings.Contains(address, "#"):
		return errors.New("what follows # is never sent; remove it")
	case strings.ContainsAny(strings.ReplaceAll(secret.ReplaceAllString(address, "x"), orderPlaceholder, ""), "{}"):
		return errors.New("{order} is the only placeholder in an address, besides a ${SECRET}; put arguments in a tool's path")
	}
	return nil
}

func validPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return port == "" || (err == nil && number > 0)
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && ip.IsLoopback())
}
