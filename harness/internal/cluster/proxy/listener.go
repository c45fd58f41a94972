// Package proxy stands between each program and the API server. It shows every request to a handler, which may record,
// hold or answer it, and otherwise passes bytes on as they are. It adds no credentials of its own.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// Forward sends a request on, towards the server.
type Forward func(*Request) (*Response, error)

// Handler sees a request on its way. If it returns an error the program's connection is cut, with no reply.
type Handler func(request *Request, next Forward) (*Response, error)

// Identify tells who is calling, from the address of a connection's other end and the request's bearer token. The token is
// "" while the connection is new. The program is "" if it cannot tell.
type Identify func(from, token string) (program, pod string)

// Listener is a program's way to the API server: an address of its own, or its share of the one that all pods have.
type Listener struct {
	*endpoint
	// only is empty, or for a share the program whose connections it acts on.
	only caller
}

// endpoint is the server at one address.
type endpoint struct {
	socket      *socket
	server      *http.Server
	upstream    *upstream
	certificate atomic.Pointer[tls.Certificate]

	attached chan struct{}
	identify Identify
	handler  Handler

	closing  context.Context
	close    context.CancelFunc
	mutex    sync.Mutex
	inFlight sync.WaitGroup
}

type connectionKey struct{}

// Loopback is the host of every listener that no real node has to reach.
const Loopback = "127.0.0.1"

// Listen opens a listener on one of this machine's addresses, in front of the server. Requests wait at it until Attach.
func Listen(host string, server *rest.Config, certificate tls.Certificate) (*Listener, error) {
	target, err := url.Parse(server.Host)
	if err != nil {
		return nil, err
	}
	l := &Listener{endpoint: &endpoint{attached: make(chan struct{})}}
	l.closing, l.close = context.WithCancel(context.Background())
	l.upstream, err = newUpstream(server)
	if err != nil {
		return nil, err
	}
	l.socket, err = openSocket(host)
	if err != nil {
		return nil, fmt.Errorf("cannot open a listener for the proxy: %w", err)
	}
	l.certificate.Store(&certificate)
	present := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return l.certificate.Load(), nil }
	quiet := log.New(io.Discard, "", 0)
	l.server = &http.Server{
		TLSConfig: &tls.Config{GetCertificate: present, MinVersion: tls.VersionTLS12},
		ErrorLog:  quiet, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: 1000},
		Handler: &httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(target)
				r.Out.URL.RawQuery = r.In.URL.RawQuery
				r.Out.Header.Del("Accept-Encoding") // so that replies can be read on their way
			},
			Transport: roundTripper(l.roundTrip), ErrorLog: quiet, ErrorHandler: cut, BufferPool: buffers{},
		},
		ConnContext: rememberConnection,
	}
	go func() { _ = l.server.ServeTLS(l.socket, "", "") }()
	return l, nil
}

// Address returns host:port.
func (l *Listener) Address() string { return l.socket.Addr().String() }

// Attach names the program and lets its requests through, to the handler. A failure of the listener's own goes to fail.
func (l *Listener) Attach(program string, handler Handler, fail func(error)) {
	l.attach(func(_, _ string) (string, string) { return program, "" }, handler, fail)
}

// Share is Attach for a listener that many programs call.
func (l *Listener) Share(identify Identify, handler Handler, fail func(error)) {
	l.socket.identify.Store(&identify)
	l.attach(identify, handler, fail)
}

// For returns one program's share of it, whose outages and the like leave the others alone.
func (l *Listener) For(program string) *Listener {
	return &Listener{endpoint: l.endpoint, only: caller{program: program}}
}

// In narrows a program's share to one of its pods. With "" it is the same share.
func (l *Listener) In(pod string) *Listener {
	return &Listener{endpoint: l.endpoint, only: caller{l.only.program, pod}}
}

func (l *Listener) attach(identify Identify, handler Handler, fail func(error)) {
	l.identify = identify
	l.handler = handler
	l.socket.onFailure.Store(&fail)
	close(l.attached)
}

// Close cuts all connections, and returns once no request is under way at the server any more. A share leaves that to the whole.
func (l *Listener) Close() {
	if l.only.program != "" {
		return
	}
	l.mutex.Lock()
	l.close()
	l.mutex.Unlock()
	_ = l.server.Close()
	_ = l.socket.Close()
	l.inFlight.Wait()
	l.upstream.close()
}

func (l *Listener) roundTrip(out *http.Request) (*http.Response, error) {
	l.mutex.Lock()
	if l.closing.Err() != nil {
		l.mutex.Unlock()
		return nil, errors.New("the listener is closed")
	}
	l.inFlight.Add(1)
	l.mutex.Unlock()
	defer l.inFlight.Done()

	// A controller manager that waits for its trial gives up if it cannot see that the server is healthy.
	if out.URL.Path == "/healthz" && !isClosed(l.attached) {
		return l.upstream.streams.RoundTrip(out)
	}
	select {
	case <-l.attached:
	case <-out.Context().Done():
		return nil, out.Context().Err()
	}
	program, pod := l.identify(out.RemoteAddr, (&Request{HTTP: out}).Token())
	if !l.socket.claim(connectionOf(out), caller{program, pod}) {
		return nil, errors.New("its program is cut off")
	}
	request, err := newRequest(program, out, l.upstream)
	if err != nil {
		return nil, err
	}
	request.Pod = pod
	response, err := l.handler(request, l.upstream.forward)
	if err != nil {
		return nil, err
	}
	return response.HTTP, nil
}

func isClosed(channel chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

const bufferSize = 32 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte {
	buffer, _ := bufferPool.Get().(*[bufferSize]byte)
	return buffer[:]
}

func (buffers) Put(buffer []byte) { bufferPool.Put((*[bufferSize]byte)(buffer)) }
