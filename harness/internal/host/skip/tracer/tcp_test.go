//go:build linux && amd64

package tracer

import (
	"testing"

	"golang.org/x/sys/unix"
)

// These are the states that a test cannot bring about at will. The package skip tests the others on real sockets.
func TestWhichSocketsAwaitTheKernel(t *testing.T) {
	sender := func(state uint8, info unix.TCPInfo) tcpSocket {
		return tcpSocket{state: state, unacknowledged: 10, buffered: 1000, sendBuffer: 1 << 20, info: info}
	}
	receiver := func(received uint64, unread uint32) *tcpSocket {
		return &tcpSocket{unread: unread, info: unix.TCPInfo{Bytes_received: received}}
	}
	const open, closing = unix.BPF_TCP_ESTABLISHED, unix.BPF_TCP_FIN_WAIT1
	for name, c := range map[string]struct {
		socket tcpSocket
		peer   *tcpSocket
		want   bool
	}{
		"data has arrived at the second try":  {sender(open, unix.TCPInfo{Bytes_sent: 20, Bytes_retrans: 10, Snd_wnd: 9}), receiver(10, 0), false},
		"data is on its way":                  {sender(open, unix.TCPInfo{Bytes_sent: 10, Snd_wnd: 9}), receiver(5, 5), true},
		"the end of the stream has arrived":   {sender(closing, unix.TCPInfo{Bytes_sent: 9, Snd_wnd: 9}), receiver(10, 0), false},
		"the end of the stream is lost":       {sender(closing, unix.TCPInfo{Bytes_sent: 9, Snd_wnd: 9}), receiver(9, 0), true},
		"the peer has gone":                   {sender(open, unix.TCPInfo{Bytes_sent: 10, Snd_wnd: 9}), nil, true},
		"the window is closed on unread data": {sender(open, unix.TCPInfo{Notsent_bytes: 10}), receiver(0, 99), false},
		"only a probe can find the window":    {sender(open, unix.TCPInfo{Notsent_bytes: 10}), receiver(0, 0), true},
		"the window is too small to be used":  {sender(open, unix.TCPInfo{Notsent_bytes: 10, Snd_wnd: 9}), receiver(0, 99), true},
		"a full receiver keeps dropping data": {sender(open, unix.TCPInfo{Bytes_sent: 10, Snd_wnd: 9, Backoff: 1}), receiver(5, 5), false},
		"that receiver has read what it had":  {sender(open, unix.TCPInfo{Bytes_sent: 10, Snd_wnd: 9, Backoff: 1}), receiver(5, 0), true},
	} {
		if c.socket.awaitsKernel(c.peer) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
