package fault

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// withQuery returns a copy of the request with some parameters set, and others removed.
func withQuery(r *proxy.Request, set url.Values, removed ...string) *proxy.Request {
	query := r.HTTP.URL.Query()
	maps.Copy(query, set)
	for _, key := range removed {
		query.Del(key)
	}
	changed := *r
	changed.HTTP = r.HTTP.Clone(r.Context())
	changed.HTTP.URL.RawQuery = query.Encode()
	return &changed
}

// listAt returns the list of what the request selects, at that version. Like the watch cache, it ignores a limit.
func listAt(r *proxy.Request, version string) *proxy.Request {
	exact := url.Values{"resourceVersion": {version}, "resourceVersionMatch": {string(metav1.ResourceVersionMatchExact)}}
	return withQuery(r, exact, "limit", "watch", "sendInitialEvents", "allowWatchBookmarks")
}

// initialEvents returns those with which a watch at that version would begin, and has the request ask for JSON, which
// they are in. It returns nil if the client takes only another form, or the server no longer has that version.
func initialEvents(r *proxy.Request, version string) [][]byte {
	accepted := r.HTTP.Header.Get("Accept")
	takesJSON := accepted == "" || strings.Contains(accepted, runtime.ContentTypeJSON) || strings.Contains(accepted, "*/*")
	if !takesJSON || strings.Contains(accepted, "as=") {
		return nil
	}
	r.HTTP.Header.Set("Accept", runtime.ContentTypeJSON)
	response, err := listAt(r, version).Replay(r.Context())
	if err != nil || response.Code() != http.StatusOK {
		return nil
	}
	defer response.HTTP.Body.Close()
	body, err := io.ReadAll(response.HTTP.Body)
	var list unstructured.UnstructuredList
	if err != nil || list.UnmarshalJSON(body) != nil {
		return nil
	}
	events := [][]byte{}
	add := func(kind watch.EventType, o *object.Object) {
		line, _ := json.Marshal(metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Object: o}}) // it has come from JSON
		events = append(events, append(line, '\n'))
	}
	for _, item := range list.Items {
		add(watch.Added, &item)
	}
	if r.StreamsList() {
		end := &object.Object{}
		end.SetGroupVersionKind(list.GroupVersionKind().GroupVersion().WithKind(strings.TrimSuffix(list.GetKind(), "List")))
		end.SetResourceVersion(version)
		end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		add(watch.Bookmark, end)
	}
	return events
}
