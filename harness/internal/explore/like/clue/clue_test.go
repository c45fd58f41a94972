package clue

import (
	"slices"
	"testing"
)

func TestClues(t *testing.T) {
	for line, want := range map[string][]Clue{
		`Error from server (NotFound): configmaps "client-ca" not found`:                         {{Missing, "configmaps", "client-ca"}},
		`[Widget.example.com "blue" not found, Secret "key" not found, Secret "key" not found]`:  {{Missing, "widget", "blue"}, {Missing, "secret", "key"}},
		`the secret shop/key was not found`:                                                      {{Missing, "secret", "key"}},
		`No API token found for service account "default"`:                                       {{Missing, "serviceaccount", "default"}},
		`error: no matching resources found`:                                                     {{Kind: Missing}},
		`couldn't find key tls.crt in Secret shop/serving`:                                       {{MissingKey, "secret", "serving"}},
		`User "system:serviceaccount:shop:app" cannot list resource "pods" in API group ""`:      {{Forbidden, "pods", "system:serviceaccount:shop:app"}},
		`no matches for kind "Widget" in version "example.com/v1"`:                               {{Unserved, "widget", ""}},
		`No matches found for {'api_version': 'example.com/v1', 'kind': 'Widget'}`:               {{Unserved, "widget", ""}},
		`the server doesn't have a resource type "widgets"`:                                      {{Unserved, "widgets", ""}},
		`the server could not find the requested resource (get widgets.example.com)`:             {{Unserved, "widgets", ""}},
		`the server is currently unable to handle the request`:                                   {{Kind: Unserved}},
		`couldn't get resource list for a.io/v1: the server is currently unable to handle the r`: {{Unserved, "", "a.io/v1"}},
		`unable to retrieve the complete list of server APIs: a.io/v1beta1: stale`:               {{Unserved, "", "a.io/v1beta1"}},
		`failed to discover some groups: map[a.io/v1:stale]`:                                     {{Unserved, "", "a.io/v1"}},
		`failed calling webhook "check.example.com": dial tcp: connect: connection refused`:      {{Webhook, "", "check.example.com"}, {Kind: Connection}},
		`failed calling webhook "check.example.com": x509: certificate has expired`:              {{Kind: Certificate}, {Webhook, "", "check.example.com"}},
		`conversion webhook for example.com/v1, Kind=Widget failed: EOF`:                         {{Webhook, "widget", ""}},
		`Operation cannot be fulfilled on deployments.apps "web": the object has been modified`:  {{Conflict, "deployments", "web"}},
		`secrets "key" already exists`:                                                           {{Exists, "secrets", "key"}},
		`object is being deleted: pods "web" already exists`:                                     {{Terminating, "pods", "web"}, {Exists, "pods", "web"}},
		`unable to create new content in namespace shop because it is being terminated`:          {{Terminating, "namespace", "shop"}},
		`another operation (install/upgrade/rollback) is in progress`:                            {{Kind: Interrupted}},
		`leader election lost`: {{Kind: LostLease}},
		`dial tcp: lookup db.shop.svc on 10.96.0.10:53: no such host`:                             {{DNS, "", "db.shop.svc"}},
		`the server has received too many requests`:                                               {{Kind: Throttled}},
		`etcdserver: leader changed`:                                                              {{Kind: ServerError}},
		`error: You must be logged in to the server (Unauthorized)`:                               {{Kind: Unauthorized}},
		`client.ApiException: (409)`:                                                              {{Kind: Conflict}},
		`KubernetesClientException: GET at: https://a/pods. Message: Forbidden!`:                  {{Kind: Forbidden}},
		`ApiException: (404) secrets "key" not found`:                                             {{Missing, "secrets", "key"}},
		`client.ApiException: (422)`:                                                              nil,
		`exec: "helm": executable file not found in $PATH`:                                        nil,
		`pods "web" is forbidden: exceeded quota`:                                                 nil,
		`admission webhook "check.example.com" denied the request: the colour cannot be repeated`: nil,
		`timed out waiting for the condition`:                                                     nil,
	} {
		got := In(line)
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", line, got, want)
		}
	}
}

func TestAKindIsOfItsPlural(t *testing.T) {
	for _, c := range []struct {
		said, resource string
		want           bool
	}{
		{"secret", "secrets", true}, {"secrets", "secrets", true}, {"ingress", "ingresses.networking.k8s.io", true}, {"policy", "policies.a.io", true},
		{"service", "serviceaccounts", false}, {"", "s", false},
	} {
		if (Clue{Resource: c.said}).IsOf(c.resource) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
