package proxy

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

// writeLimit bounds a write whose program has gone. It is the server's own limit on a request, and a little more.
const writeLimit = 65 * time.Second

// upstream holds the connections to the server. They carry no client certificate, only what the program sent.
type upstream struct {
	streams  *http.Transport
	upgrades *http.Transport // HTTP/1.1, the only version that can switch protocols
}

func newUpstream(server *rest.Config) (*upstream, error) {
	trust, err := rest.TLSConfigFor(rest.AnonymousClientConfig(server))
	if err != nil {
		return nil, err
	}
	proxy := server.Proxy
	if proxy == nil {
		proxy = http.ProxyFromEnvironment // as in client-go; it leaves loopback alone
	}
	transport := func(http2 bool, trust *tls.Config) *http.Transport {
		return &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: http2, DisableCompression: true, Proxy: proxy}
	}
	return &upstream{transport(true, trust.Clone()), transport(false, trust.Clone())}, nil
}

func (u *upstream) close() {
	u.streams.CloseIdleConnections()
	u.upgrades.CloseIdleConnections()
}

func (u *upstream) forward(request *Request) (*Response, error) {
	out := request.HTTP
	transport := u.streams
	if request.upgrade() {
		transport = u.upgrades
	}
	if request.Writes() {
		// A write is seen through even if its program dies, or it could land in the next trial.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(out.Context()), writeLimit)
		defer cancel()
		out = out.WithContext(ctx)
		// The transport needs it again if the server has just closed the connection for being idle.
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(request.body)), nil }
		out.Body = io.NopCloser(bytes.NewReader(request.body))
		out.ContentLength = int64(len(request.body))
		out.TransferEncoding = nil
		if len(request.body) == 0 {
			out.Body = nil
		}
	}
	reply, err := transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	if request.Writes() || reply.StatusCode >= http.StatusBadRequest {
		return readWhole(reply)
	}
	return &Response{HTTP: reply}, nil
}

func readWhole(reply *http.Response) (response *Response, err error) {
	defer reply.Body.Close()
	response = &Response{HTTP: reply}
	response.body, err = io.ReadAll(reply.Body)
	if err != nil {
		return nil, err
	}
	response.setBody()
	return response, nil
}
