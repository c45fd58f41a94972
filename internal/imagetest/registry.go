package imagetest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/google/go-containerregistry/pkg/registry"
)

// PrivateRegistry starts an empty registry on loopback, which lets in any user with the password.
func PrivateRegistry(password string) *httptest.Server {
	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	return httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		_, given, _ := request.BasicAuth()
		if given != password {
			response.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			response.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(response, request)
	}))
}
