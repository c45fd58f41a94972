package proxy

import (
	"encoding/json"
	"maps"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Secrets returns the values in a Secret that the request sends, whether or not the server ever stores them, and the
// token in the reply to a request for one.
func (r *Request) Secrets(response *Response) (values [][]byte) {
	var secret corev1.Secret
	var token authenticationv1.TokenRequest
	switch {
	case response == nil && r.Object.Resource == object.Secrets.Key():
		decode(r.body, &secret)
	case response != nil && r.Subresource == "token":
		decode(response.body, &token)
	}
	for _, value := range secret.StringData {
		values = append(values, []byte(value))
	}
	return append(slices.AppendSeq(values, maps.Values(secret.Data)), []byte(token.Status.Token))
}

// decode reads protobuf, JSON or YAML, and leaves alone what it cannot.
func decode(data []byte, into interface{ Unmarshal([]byte) error }) {
	raw, ok := unwrap(data)
	if ok {
		_ = into.Unmarshal(raw)
	} else if json.Unmarshal(data, into) != nil {
		_ = yaml.Unmarshal(data, into)
	}
}

// Decode reads the object that a write sends, as far as it can be read.
func (r *Request) Decode(into interface{ Unmarshal([]byte) error }) { decode(r.body, into) }
