package route

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Placeholder backs the Service of an aggregated API, unless an operator or a pod does. It serves discovery and one empty list.
func (r *Router) Placeholder(service object.ID) error {
	if r.backends[service] != nil || r.pods != nil && r.pods.declared[service] {
		return nil
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// The name only keys its CA: no such Secret is made.
	b := &backend{dial: local(listener.Addr().String()), secret: object.Secrets.ID(service.Namespace, service.Name+"-placeholder")}
	r.backends[service] = b
	server := &http.Server{
		Handler: http.HandlerFunc(servePlaceholder), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{
			Certificates: []tls.Certificate{r.authority(b.secret, false).Issue(hostsOf(service)...).TLS()}, MinVersion: tls.VersionTLS12,
		},
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	context.AfterFunc(r.world.Context(), func() { _ = server.Close() })
	return nil
}

func servePlaceholder(w http.ResponseWriter, request *http.Request) {
	path := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	if len(path) < 3 || path[0] != "apis" || len(path) > 3 && path[len(path)-1] != "placeholders" {
		http.NotFound(w, request)
		return
	}
	api := path[1] + "/" + path[2]
	w.Header().Set("Content-Type", "application/json")
	if len(path) > 3 {
		_ = json.NewEncoder(w).Encode(metav1.PartialObjectMetadataList{
			TypeMeta: metav1.TypeMeta{APIVersion: api, Kind: "PlaceholderList"}, Items: []metav1.PartialObjectMetadata{},
		})
		return
	}
	// Clients take an API with no resources for a broken one.
	_ = json.NewEncoder(w).Encode(metav1.APIResourceList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: api,
		APIResources: []metav1.APIResource{{Name: "placeholders", SingularName: "placeholder", Kind: "Placeholder", Verbs: []string{"list"}}},
	})
}
