//go:build linux && amd64

package tracer

import "golang.org/x/sys/unix"

// awaitsKernel reports whether the socket has something to send, or to be told, that only one of the kernel's timers
// or a packet on its way can bring about. The peer is nil if there is none.
//
// It goes by what has arrived, and not by which timer runs. After nearly every exchange a timer runs for a delayed
// ACK that nobody waits for.
func (s *tcpSocket) awaitsKernel(peer *tcpSocket) bool {
	switch {
	case s.state == unix.BPF_TCP_SYN_SENT || s.state == unix.BPF_TCP_SYN_RECV:
		return true
	case s.unacknowledged == 0:
		return false
	case peer == nil:
		return true // it is going to learn that from a reset
	case s.hasUndelivered(peer):
		return !s.awaitsReader(peer)
	}
	// All has arrived. Only a writer that has run out of room waits for the ACK.
	return s.buffered+s.buffered/2 > s.sendBuffer
}

func (s *tcpSocket) hasUndelivered(peer *tcpSocket) bool {
	return s.unacknowledged > 0 && (peer == nil || s.info.Notsent_bytes > 0 || s.sent() > peer.info.Bytes_received)
}

// sent counts as the peer's Bytes_received does: each byte once, and one more for the end of the stream.
func (s *tcpSocket) sent() uint64 {
	sent := s.info.Bytes_sent - s.info.Bytes_retrans
	if s.state == unix.BPF_TCP_FIN_WAIT1 || s.state == unix.BPF_TCP_LAST_ACK || s.state == unix.BPF_TCP_CLOSING {
		sent++
	}
	return sent
}

// awaitsReader reports whether data is held up because the peer's program does not read, as when it is paused. No timer
// changes that. One sign alone is not enough: a closed window may have been opened by an ACK that is on its way.
func (s *tcpSocket) awaitsReader(peer *tcpSocket) bool {
	isClosed, isUnread, hasTriedAgain := s.info.Snd_wnd == 0, peer.unread > 0, s.info.Backoff > 0
	return isClosed && isUnread || hasTriedAgain && (isClosed || isUnread)
}
