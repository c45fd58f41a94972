package proxy

import (
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// connection is one from a program. Once it is silent, nothing passes in either direction, and only the program closes it.
type connection struct {
	net.Conn
	tcp    *net.TCPConn
	socket *socket
	silent atomic.Bool
	// caller is empty unless the socket is shared, and until it is known. The socket's mutex guards it.
	caller
}

func (c *connection) Read(buffer []byte) (int, error) {
	for {
		count, err := c.Conn.Read(buffer)
		if !c.silent.Load() {
			return count, err
		}
		if err != nil {
			return 0, err
		}
	}
}

func (c *connection) Write(data []byte) (int, error) {
	if c.silent.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func (c *connection) Close() error {
	if !c.silent.Load() {
		return c.release()
	}
	go func() {
		// Both end when the program closes it, or the listener does.
		_ = c.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, c.Conn)
		_ = c.release()
	}()
	return nil
}

func (c *connection) release() error {
	c.socket.mutex.Lock()
	delete(c.socket.connections, c)
	c.socket.mutex.Unlock()
	return c.Conn.Close()
}

// Silence makes the connections that are open silent, and reports whether there were any.
func (l *Listener) Silence() bool {
	l.socket.mutex.Lock()
	defer l.socket.mutex.Unlock()
	return l.socket.each(l.only, func(c *connection) { c.silent.Store(true) })
}

// Present changes the listener's certificate, and cuts the program's connections that were made with the old one.
func (l *Listener) Present(certificate tls.Certificate) {
	l.certificate.Store(&certificate)
	l.socket.mutex.Lock()
	defer l.socket.mutex.Unlock()
	l.socket.each(l.only, l.socket.drop)
}
