package proxy

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/host/port"
)

// door is a net.Listener whose socket can be closed for a while, and whose connections can be cut.
type door struct {
	host     string
	port     *port.Port
	address  net.Addr
	accepted chan net.Conn
	closed   chan struct{}

	mutex       sync.Mutex
	socket      net.Listener // nil while connections are refused
	connections map[*connection]bool
	onAttempt   func() bool // set during an outage
}

type connection struct {
	*net.TCPConn
	door *door
}

func (c *connection) Close() error {
	c.door.mutex.Lock()
	delete(c.door.connections, c)
	c.door.mutex.Unlock()
	return c.TCPConn.Close()
}

func reset(c *net.TCPConn) {
	_ = c.SetLinger(0)
	_ = c.Close()
}

func openDoor(host string) (*door, error) {
	reserved, err := port.Reserve()
	if err != nil {
		return nil, err
	}
	d := &door{host: host, port: reserved, accepted: make(chan net.Conn), closed: make(chan struct{}), connections: map[*connection]bool{}}
	if err := d.listen(); err != nil {
		reserved.Release()
		return nil, err
	}
	d.address = d.socket.Addr()
	return d, nil
}

func (d *door) listen() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.onAttempt = nil
	if d.socket != nil || isClosed(d.closed) {
		return nil
	}
	socket, err := net.Listen("tcp4", net.JoinHostPort(d.host, strconv.Itoa(d.port.Number)))
	if err != nil {
		return err
	}
	d.socket = socket
	go func() {
		for {
			accepted, err := socket.Accept()
			if err != nil {
				return
			}
			if tcp, ok := accepted.(*net.TCPConn); ok {
				d.admit(&connection{tcp, d})
			}
		}
	}()
	return nil
}

func (d *door) admit(c *connection) {
	d.mutex.Lock()
	onAttempt := d.onAttempt
	if onAttempt == nil {
		d.connections[c] = true
	}
	d.mutex.Unlock()
	if onAttempt != nil {
		if !onAttempt() {
			d.refuse()
		}
		reset(c.TCPConn)
		return
	}
	select {
	case d.accepted <- c:
	case <-d.closed:
		_ = c.Close()
	}
}

// refuse closes the socket, unless the outage is over already.
func (d *door) refuse() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.socket != nil && d.onAttempt != nil {
		_ = d.socket.Close()
		d.socket = nil
	}
}

// shut cuts every connection, turns new ones over to onAttempt, and returns how many it cut.
func (d *door) shut(onAttempt func() bool) int {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.onAttempt = onAttempt
	open := len(d.connections)
	for c := range d.connections {
		reset(c.TCPConn)
	}
	clear(d.connections)
	return open
}

func (d *door) Accept() (net.Conn, error) {
	select {
	case c := <-d.accepted:
		return c, nil
	case <-d.closed:
		return nil, net.ErrClosed
	}
}

func (d *door) Addr() net.Addr { return d.address }

func (d *door) Close() error {
	d.mutex.Lock()
	if !isClosed(d.closed) {
		close(d.closed)
	}
	d.mutex.Unlock()
	d.shut(func() bool { return false })
	d.refuse()
	d.port.Release()
	return nil
}

// BeginOutage cuts the program's connections, and reports whether it had any. A refused connection cannot be seen, so
// each new one is reset and reported to onAttempt, until that returns false or Refuse is called. The rest are refused.
func (l *Listener) BeginOutage(onAttempt func() (more bool)) bool { return l.door.shut(onAttempt) > 0 }

// Refuse closes the socket for the rest of the outage.
func (l *Listener) Refuse() { l.door.refuse() }

// EndOutage accepts connections again, at the same address.
func (l *Listener) EndOutage(ctx context.Context) error { return poll.Until(ctx, l.door.listen) }

func rememberConnection(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, c)
}

// cut ends a request that gets no reply. On HTTP/2 only its own stream ends, so the program's watches are left alone.
func cut(_ http.ResponseWriter, r *http.Request, _ error) {
	if c, ok := r.Context().Value(connectionKey{}).(*tls.Conn); ok && r.ProtoMajor == 1 {
		_ = c.NetConn().Close()
	}
	panic(http.ErrAbortHandler)
}
