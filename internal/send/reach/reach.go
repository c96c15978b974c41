// Package reach keeps the requests of tenants, the accounts other than the
// default, away from this machine and its private networks. A tenant's admin
// writes the policy, and so chooses addresses that this process would call.
package reach

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// ErrRefused is wrapped by the error of a request that was not allowed to connect.
var ErrRefused = errors.New("--tenants-reach does not name it")

// These tell a tenant nothing of what a name resolves to.
var (
	errPrivate = fmt.Errorf("the receiver's address is loopback or private, and %w", ErrRefused)
	errProxy   = fmt.Errorf("the request would go through a proxy, and %w", ErrRefused)
)

// Hosts are the loopback and private places that tenants may call all the same.
// The zero value has none. It is the value of a command-line flag.
type Hosts []host

// host has a name or a network. Port 0 stands for any.
type host struct {
	given, name string
	network     netip.Prefix
	port        uint16
}

var hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z_][a-z0-9_-]*$`)

// Set adds names, addresses and networks, with commas between them.
func (h *Hosts) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		parsed, ok := parseHost(strings.TrimSpace(text))
		if !ok {
			return fmt.Errorf("%q is not a host; give a name or an address, with a port or without, or a network such as 10.1.0.0/16", text)
		}
		*h = append(*h, parsed)
	}
	return nil
}

func (h *Hosts) String() string {
	var given []string
	for _, one := range *h {
		given = append(given, one.given)
	}
	return strings.Join(given, ",")
}

// Type names the flag's value in help.
func (*Hosts) Type() string { return "HOST" }

func parseHost(text string) (host, bool) {
	h := host{given: text}
	if network, err := netip.ParsePrefix(text); err == nil {
		h.network = network
		return h, true
	}
	if name, port, err := net.SplitHostPort(text); err == nil {
		if text, h.port = name, portOf(port); h.port == 0 {
			return h, false
		}
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		h.network = netip.PrefixFrom(plain(address), plain(address).BitLen())
		return h, true
	}
	h.name = foldName(text)
	return h, hostName.MatchString(h.name)
}

func foldName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func portOf(text string) uint16 {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(port)
}

// lists reports whether a name or an address was given for a port.
func (h Hosts) lists(name string, port uint16) bool {
	address, _ := netip.ParseAddr(name) // no network contains the zero address of a name
	return slices.ContainsFunc(h, func(one host) bool {
		return (one.port == 0 || one.port == port) && (one.name != "" && one.name == foldName(name) || one.network.Contains(plain(address)))
	})
}

func (h Hosts) check(address netip.Addr, port uint16) error {
	if Public(address) || h.lists(address.String(), port) {
		return nil
	}
	return errPrivate
}

// Confine makes a transport fit for an account's requests. It judges the very
// address that is about to be dialled, so a name gains nothing by resolving
// first to one place and then to another.
func (h Hosts) Confine(transport *http.Transport, account string) {
	if account == decide.DefaultAccount {
		return
	}
	transport.DialContext = h.dial
	if choose := transport.Proxy; choose != nil {
		transport.Proxy = func(request *http.Request) (*url.URL, error) {
			proxy, err := choose(request)
			if proxy == nil || err != nil {
				return nil, err
			}
			return proxy, h.checkProxied(request.Context(), proxy, request.URL)
		}
	}
}

func (h Hosts) dial(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	if name, port, err := net.SplitHostPort(address); err != nil || !h.lists(name, portOf(port)) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			to, _ := netip.ParseAddrPort(resolved) // the zero address is refused
			return h.check(to.Addr(), to.Port())
		}
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if errors.Is(err, ErrRefused) {
		return nil, errPrivate // the dialer's own error quotes the address
	}
	return conn, err
}

// checkProxied wants the proxy listed, since it resolves the name again where
// that cannot be checked. What can be seen from here is still refused.
func (h Hosts) checkProxied(ctx context.Context, proxy, target *url.URL) error {
	if !h.lists(proxy.Hostname(), portIn(proxy)) {
		return errProxy
	}
	if h.lists(target.Hostname(), portIn(target)) {
		return nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", target.Hostname())
	for _, address := range addresses {
		if err := h.check(address, portIn(target)); err != nil {
			return err
		}
	}
	return err
}

var usualPorts = map[string]uint16{"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}

func portIn(address *url.URL) uint16 {
	if address.Port() == "" {
		return usualPorts[address.Scheme]
	}
	return portOf(address.Port())
}
