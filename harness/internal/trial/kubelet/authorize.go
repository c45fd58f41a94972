package kubelet

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
)

// guard lets the API server through, which has authorized its own client, and asks it about any other caller, as a kubelet does.
// Only the API server has the key of that certificate too.
func (k *Kubelet) guard(apiServer *x509.Certificate, routes http.Handler) http.Handler {
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		presented := request.TLS.PeerCertificates
		if len(presented) == 0 || !presented[0].Equal(apiServer) {
			status, reason := k.authorize(request)
			if status != http.StatusOK {
				http.Error(response, reason, status)
				return
			}
		}
		routes.ServeHTTP(response, request)
	})
}

// authorize returns the status that the request's token earns, and a kubelet's words for a refusal.
func (k *Kubelet) authorize(request *http.Request) (status int, reason string) {
	ctx, client := request.Context(), k.world.Client
	token, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
	identity, err := client.Authentication.TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil || !identity.Status.Authenticated {
		return http.StatusUnauthorized, "Unauthorized"
	}
	user, needed := identity.Status.User, permissionFor(request)
	access, err := client.Authorization.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user.Username, UID: user.UID, Groups: user.Groups, ResourceAttributes: needed},
	}, metav1.CreateOptions{})
	asked := fmt.Sprintf("(user=%s, verb=%s, resource=nodes, subresource(s)=[%s])", user.Username, needed.Verb, needed.Subresource)
	switch {
	case err != nil:
		return http.StatusInternalServerError, "Authorization error " + asked
	case !access.Status.Allowed:
		return http.StatusForbidden, "Forbidden " + asked
	}
	return http.StatusOK, ""
}

func permissionFor(request *http.Request) *authorizationv1.ResourceAttributes {
	needed := &authorizationv1.ResourceAttributes{Verb: "create", Version: "v1", Resource: "nodes", Subresource: "proxy", Name: cluster.NodeName}
	if request.Method == http.MethodGet {
		needed.Verb = "get"
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	if first == "metrics" || first == "stats" {
		needed.Subresource = first
	}
	return needed
}
