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

	mutex       sync.Mutex
	listener    net.Listener // nil while connections are refused
	connections map[*connection]bool
	onAttempt   func() bool // set during an outage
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
	s := &socket{host: host, port: reserved, accepted: make(chan net.Conn), closed: make(chan struct{}), connections: map[*connection]bool{}}
	err = s.listen()
	if err != nil {
		reserved.Release()
		return nil, err
	}
	s.address = s.listener.Addr()
	return s, nil
}

func (s *socket) listen() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onAttempt = nil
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
	s.mutex.Lock()
	onAttempt := s.onAttempt
	if onAttempt == nil {
		s.connections[c] = true
	}
	s.mutex.Unlock()
	if onAttempt != nil {
		if !onAttempt() {
			s.refuse()
		}
		reset(c.tcp)
		return
	}
	select {
	case s.accepted <- c:
	case <-s.closed:
		_ = c.Close()
	}
}

// refuse closes the socket, unless the outage is over already.
func (s *socket) refuse() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.listener != nil && s.onAttempt != nil {
		_ = s.listener.Close()
		s.listener = nil
	}
}

// shut cuts every connection, turns new ones over to onAttempt, and returns how many it cut.
func (s *socket) shut(onAttempt func() bool) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onAttempt = onAttempt
	return s.cutAll()
}

// cutAll needs the mutex.
func (s *socket) cutAll() int {
	open := len(s.connections)
	for c := range s.connections {
		reset(c.tcp)
	}
	clear(s.connections)
	return open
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
	s.shut(func() bool { return false })
	s.refuse()
	s.port.Release()
	return nil
}

// BeginOutage cuts the program's connections, and reports whether it had any. A refused connection cannot be seen, so
// each new one is reset and reported to onAttempt, until that returns false or Refuse is called. The rest are refused.
func (l *Listener) BeginOutage(onAttempt func() (more bool)) bool {
	return l.socket.shut(onAttempt) > 0
}

// Refuse closes the socket for the rest of the outage.
func (l *Listener) Refuse() { l.socket.refuse() }

// EndOutage accepts connections again, at the same address.
func (l *Listener) EndOutage(ctx context.Context) error { return poll.Until(ctx, l.socket.listen) }

func rememberConnection(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, c)
}

// cut ends a request that gets no reply. On HTTP/2 only its own stream ends, so the program's watches are left alone.
func cut(_ http.ResponseWriter, r *http.Request, _ error) {
	c, ok := r.Context().Value(connectionKey{}).(*tls.Conn)
	if ok && r.ProtoMajor == 1 {
		_ = c.NetConn().Close()
	}
	panic(http.ErrAbortHandler)
}
