package object

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a Kubernetes object of any type, or a part of one.
type Object = unstructured.Unstructured

// Text returns the string at a path, or "".
func Text(o *Object, path ...string) string {
	if o == nil {
		return ""
	}
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// Part returns the mapping at a path without copying it, or nil.
func Part(o *Object, path ...string) *Object {
	if o == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	fields, ok := value.(map[string]any)
	if ok {
		return &Object{Object: fields}
	}
	return nil
}

// Items returns the mappings in the list at a path without copying them.
func Items(o *Object, path ...string) []*Object {
	if o == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	list, _ := value.([]any)
	var items []*Object
	for _, item := range list {
		fields, ok := item.(map[string]any)
		if ok {
			items = append(items, &Object{Object: fields})
		}
	}
	return items
}

// From converts a typed object of the resource.
func (r Resource) From(typed runtime.Object) (*Object, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	o := &Object{Object: fields}
	o.SetGroupVersionKind(r.GVR().GroupVersion().WithKind(r.Kind))
	return o, err
}

// Files returns the contents of a Secret or a ConfigMap by key.
func Files(o *Object) map[string][]byte {
	files := map[string][]byte{}
	if o == nil {
		return files
	}
	for _, field := range []string{"data", "binaryData", "stringData"} { // the last wins, as in the API server
		encoded := field == "binaryData" || field == "data" && o.GetKind() == Secrets.Kind
		values, _, _ := unstructured.NestedStringMap(o.Object, field)
		for key, value := range values {
			files[key] = []byte(value)
			if encoded {
				files[key], _ = base64.StdEncoding.DecodeString(value)
			}
		}
	}
	return files
}

// Condition is one entry of status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Conditions returns the object's conditions.
func Conditions(o *Object) []Condition {
	var conditions []Condition
	for _, c := range Items(o, "status", "conditions") {
		conditions = append(conditions, Condition{Text(c, "type"), Text(c, "status"), Text(c, "reason"), Text(c, "message")})
	}
	return conditions
}

// Is reports whether the object has the condition with status True.
func Is(o *Object, condition string) bool {
	return slices.ContainsFunc(Conditions(o), func(c Condition) bool { return c.Type == condition && c.Status == "True" })
}

// IsInService reports whether the pod exists, is Ready and is not being deleted.
func IsInService(pod *Object) bool { return Is(pod, "Ready") && pod.GetDeletionTimestamp() == nil }

// As returns a copy of an object from the server as its Go type. For nil that is the zero value.
func As[T any](o *Object) *T {
	typed := new(T)
	if o != nil {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed) // the server has validated it
	}
	return typed
}
