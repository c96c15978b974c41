package notify

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/mailtest"
)

// distant is a loopback connection that says that it leads to another machine.
type distant struct{ net.Conn }

func (distant) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestMailLeavesThisMachineUnencryptedOnlyIfAskedAndWithNoPassword(t *testing.T) {
	post := mailtest.Start(t, mailtest.Options{})
	for address, want := range map[string]error{
		"smtp://mail.example":             errNoTLS,
		"smtp://u:p@mail.example?tls=off": errPasswordInClear,
		"smtp://mail.example:25?tls=off":  nil,
	} {
		server, err := parseMailServer(address)
		require.NoError(t, err)
		conn, err := net.Dial("tcp", post.Address)
		require.NoError(t, err)
		assert.Equal(t, want, server.exchange(distant{conn}, "shop.example", "a@shop.example", "b@shop.example", []byte("Subject: x\r\n\r\ny")), address)
		_ = conn.Close()
	}
	assert.Len(t, post.Mails("b@shop.example", ""), 1)
}
