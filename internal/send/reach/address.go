package reach

import (
	"net/netip"
	"slices"
)

// notPublic holds what [netip.Addr] takes for global, and is not.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),        // this network
	netip.MustParsePrefix("100.64.0.0/10"),    // carriers' NAT, and overlay networks
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
	netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
	netip.MustParsePrefix("240.0.0.0/4"),      // reserved
	netip.MustParsePrefix("2001::/32"),        // Teredo, a tunnel to any IPv4 address
	netip.MustParsePrefix("2002::/16"),        // 6to4, another
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// Public reports whether an address belongs to the internet at large.
func Public(address netip.Addr) bool {
	if address = plain(address); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(notPublic, func(network netip.Prefix) bool { return network.Contains(address) })
}

// plain drops the spellings that would keep a network from containing an address.
func plain(address netip.Addr) netip.Addr { return address.Unmap().WithZone("") }
