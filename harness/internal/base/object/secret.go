package object

import (
	"encoding/base64"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// lastApplied is where kubectl keeps a copy of the whole object, with its values.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// SecretValues returns the values of a Secret, or of a patch of one. Unlike Files it takes what the server would
// refuse, such as a number or bad base64, since the refusal may quote it.
func SecretValues(o *Object) [][]byte {
	var values [][]byte
	eachSecretValue(o, func(fields map[string]any, key string, encoded bool) {
		text := fmt.Sprint(fields[key])
		decoded, err := base64.StdEncoding.DecodeString(text)
		if !encoded || err != nil {
			decoded = []byte(text)
		}
		values = append(values, decoded)
	})
	return values
}

// ReplaceSecretValues changes every value of a Secret, or of a patch of one, to the text.
func ReplaceSecretValues(o *Object, text string) {
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", lastApplied)
	eachSecretValue(o, func(fields map[string]any, key string, encoded bool) {
		fields[key] = text
		if encoded {
			fields[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	})
}

func eachSecretValue(o *Object, visit func(fields map[string]any, key string, encoded bool)) {
	for _, field := range []string{"data", "stringData"} {
		part := Part(o, field)
		if part == nil {
			continue
		}
		for key, value := range part.Object {
			if value != nil && value != "" {
				visit(part.Object, key, field == "data")
			}
		}
	}
}
