package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/host/port"
)

// socket is a net.Listener that can be closed for a while, and whose connections can be cut.
type socket struct {
	host      string
	port      *port.Port
	address   net.Addr
	accepted  chan net.Conn
	closed    chan struct{}
	onFailure atomic.Pointer[func(error)]
	// identify is nil unless programs share it.
	identify atomic.Pointer[Identify]

	mutex       sync.Mutex
	listener    net.Listener // nil while connections are refused
	connections map[*connection]bool
	// outages holds what is told of each new connection of a caller that is cut off.
	outages map[caller]func() bool
}

// caller is a program in a pod. An empty pod stands for all its pods, and an empty program for all programs.
type caller struct{ program, pod string }

// outageOf returns the outage that the caller is in, if any, and whom that is for. It needs the mutex.
func (s *socket) outageOf(who caller) (caller, func() bool) {
	if s.outages[who] == nil {
		who.pod = ""
	}
	return who, s.outages[who]
}

func reset(c *net.TCPConn) {
	_ = c.SetLinger(0)
	_ = c.Close()
}

func openSocket(host string) (*socket, error) {
	reserved, err := port.Reserve()
	if err != nil {
		return nil, err
	}
	s := &socket{host: host, port: reserved, accepted: make(chan net.Conn), closed: make(chan struct{}), connections: map[*connection]bool{}, outages: map[caller]func() bool{}}
	err = s.listen(caller{})
	if err != nil {
		reserved.Release()
		return nil, err
	}
	s.address = s.listener.Addr()
	return s, nil
}

// listen ends the outage of a program, and opens the socket if that is closed.
func (s *socket) listen(who caller) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.outages, who)
	if s.listener != nil || isClosed(s.closed) {
		return nil
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort(s.host, strconv.Itoa(s.port.Number)))
	if err != nil {
		return err
	}
	s.listener = listener
	go s.acceptFrom(listener)
	return nil
}

// acceptPause keeps a lasting error, such as a lack of file descriptors, from spinning.
const acceptPause = 20 * time.Millisecond

func (s *socket) acceptFrom(listener net.Listener) {
	for {
		accepted, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.fail(fmt.Errorf("the proxy cannot accept a connection: %w", err))
			time.Sleep(acceptPause)
			continue
		}
		tcp, _ := accepted.(*net.TCPConn)
		s.admit(&connection{Conn: tcp, tcp: tcp, socket: s})
	}
}

func (s *socket) fail(err error) {
	report := s.onFailure.Load()
	if report != nil {
		(*report)(err)
	}
}

func (s *socket) admit(c *connection) {
	identify := s.identify.Load()
	if identify != nil {
		c.program, c.pod = (*identify)(c.RemoteAddr().String(), "")
	}
	s.mutex.Lock()
	who, onAttempt := s.outageOf(c.caller)
	if onAttempt == nil {
		s.connections[c] = true
	}
	s.mutex.Unlock()
	if onAttempt != nil {
		s.turnAway(c, who, onAttempt)
		return
	}
	select {
	case s.accepted <- c:
	case <-s.closed:
		_ = c.Close()
	}
}

// claim gives a connection whose address told nothing to the program of its first known token. It reports false if that
// one is cut off.
func (s *socket) claim(c *connection, who caller) bool {
	if s.identify.Load() == nil {
		return true
	}
	var onAttempt func() bool
	s.mutex.Lock()
	if c.program == "" && who.program != "" {
		c.caller = who
		who, onAttempt = s.outageOf(who)
	}
	s.mutex.Unlock()
	if onAttempt != nil {
		s.turnAway(c, who, onAttempt)
	}
	return onAttempt == nil
}

func (s *socket) turnAway(c *connection, who caller, onAttempt func() bool) {
	if !onAttempt() {
		s.refuse(who)
	}
	reset(c.tcp)
}

// refuse stops reporting a program's attempts, unless its outage is over already. It closes a socket that nobody else needs.
func (s *socket) refuse(who caller) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.outages[who] == nil {
		return
	}
	s.outages[who] = func() bool { return false }
	if s.listener != nil && who.program == "" {
		_ = s.listener.Close()
		s.listener = nil
	}
}

// shut cuts a program's connections, turns its new ones over to onAttempt, and reports whether it had any.
func (s *socket) shut(who caller, onAttempt func() bool) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.outages[who] = onAttempt
	return s.each(who, s.drop)
}

// each acts on the connections of a caller, and reports whether there were any. It needs the mutex.
func (s *socket) each(who caller, act func(*connection)) (found bool) {
	for c := range s.connections {
		if who.program == "" || c.program == who.program && (who.pod == "" || c.pod == who.pod) {
			found = true
			act(c)
		}
	}
	return found
}

// drop needs the mutex.
func (s *socket) drop(c *connection) {
	reset(c.tcp)
	delete(s.connections, c)
}

func (s *socket) Accept() (net.Conn, error) {
	select {
	case c := <-s.accepted:
		return c, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *socket) Addr() net.Addr { return s.address }

func (s *socket) Close() error {
	s.mutex.Lock()
	if !isClosed(s.closed) {
		close(s.closed)
	}
	s.mutex.Unlock()
	s.shut(caller{}, func() bool { return false })
	s.refuse(caller{})
	s.port.Release()
	return nil
}

// BeginOutage cuts the program's connections, and reports whether it had any. A refused connection cannot be seen, so
// each new one is reset and reported to onAttempt, until that returns false or Refuse is called. The rest are refused.
func (l *Listener) BeginOutage(onAttempt func() (more bool)) bool {
	return l.socket.shut(l.only, onAttempt)
}

// Refuse closes the socket for the rest of the outage. On a shared one connections go on being reset, and are not reported.
func (l *Listener) Refuse() { l.socket.refuse(l.only) }

// EndOutage accepts connections again, at the same address.
func (l *Listener) EndOutage(ctx context.Context) error {
	return poll.Until(ctx, func() error { return l.socket.listen(l.only) })
}

func rememberConnection(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, c.(*tls.Conn).NetConn())
}

func connectionOf(r *http.Request) *connection {
	return r.Context().Value(connectionKey{}).(*connection)
}

// cut ends a request that gets no reply. On HTTP/2 only its own stream ends, so the program's watches are left alone.
func cut(_ http.ResponseWriter, r *http.Request, _ error) {
	if r.ProtoMajor == 1 {
		_ = connectionOf(r).Close()
	}
	panic(http.ErrAbortHandler)
}
