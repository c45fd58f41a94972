package mention_test

import (
	"slices"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/mention"
)

func TestTheWordsForALostConnection(t *testing.T) {
	connection := mention.Connection("the connection")
	for line, want := range map[string]bool{
		"cannot create configmap copy: ('Connection aborted.', RemoteDisconnected('Remote end closed connection without response'))": true,
		"urllib3.exceptions.ProtocolError: ('Connection broken: IncompleteRead(0 bytes read)', IncompleteRead(0 bytes read))":        true,
		"aiohttp.client_exceptions.ServerDisconnectedError: Server disconnected":                                                     true,

		"Error: socket hang up":                true,
		"SocketError: other side closed":       true,
		"curl: (52) Empty reply from server":   true,
		"error: unexpected EOF":                true,
		"error: http2: client connection lost": true,
		"cannot create configmap copy":         false,
		"opened a connection":                  false,
	} {
		got := slices.ContainsFunc(mention.Lines([]string{line}), func(m mention.Message) bool { return m.Explains(connection) })
		if got != want {
			t.Errorf("%q explains the connection: %t; want %t", line, got, want)
		}
	}
}
