package object

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
	corev1 "k8s.io/api/core/v1"
)

// Pointer is a JSON pointer to a field of an object, such as /data/ca.crt.
type Pointer string

// PointerTo returns the pointer whose path is the keys.
func PointerTo(path ...string) Pointer {
	var pointer Pointer
	for _, key := range path {
		pointer += Pointer("/" + jsonpointer.Escape(key))
	}
	return pointer
}

// Path returns its keys, or nil if it is no pointer.
func (p Pointer) Path() []string {
	parsed, err := jsonpointer.New(string(p))
	if err != nil {
		return nil
	}
	return parsed.DecodedTokens()
}

// spellings returns the pointer, and the one by which a manifest may give the same key of a Secret.
func (p Pointer) spellings() []Pointer {
	key, isData := strings.CutPrefix(string(p), "/data/")
	switch {
	case isData:
		return []Pointer{p, Pointer("/stringData/" + key)}
	case p == "/data":
		return []Pointer{p, "/stringData"}
	}
	return []Pointer{p}
}

// IsIn reports whether the object has something there. Servers and clients leave empty values where nothing has been
// written yet, so those count as nothing.
func (p Pointer) IsIn(o *Object) bool {
	return o != nil && slices.ContainsFunc(p.spellings(), func(spelled Pointer) bool { return !isEmpty(spelled.valueIn(o)) })
}

func (p Pointer) valueIn(o *Object) any {
	parsed, err := jsonpointer.New(string(p))
	if err != nil {
		return nil
	}
	value, _, _ := parsed.Get(o.Object) // an error says that it is not there
	return value
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return isEmpty(slices.Collect(maps.Values(value)))
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isEmpty(item) })
	}
	return value == nil || value == "" || value == int64(0)
}

// Remove takes the field out of the object. A key that a Secret's type requires is left empty, as the server demands.
func (p Pointer) Remove(o *Object) {
	for _, spelled := range p.spellings() {
		path := spelled.Path()
		key := path[len(path)-1]
		parentAt := PointerTo(path[:len(path)-1]...)
		items, isList := parentAt.valueIn(o).([]any)
		if isList && spelled.valueIn(o) != nil {
			index, _ := strconv.Atoi(key) // it has just led to an item
			place, _ := jsonpointer.New(string(parentAt))
			_, _ = place.Set(o.Object, items[:index]) // those after it go too, or one would take its place
		}
		parent, isMapping := parentAt.valueIn(o).(map[string]any)
		_, isThere := parent[key]
		switch {
		case !isMapping || !isThere:
		case isRequiredKey(o, key):
			parent[key] = ""
		default:
			delete(parent, key)
		}
	}
}

func isRequiredKey(o *Object, key string) bool {
	return Text(o, "type") == string(corev1.SecretTypeTLS) && (key == corev1.TLSCertKey || key == corev1.TLSPrivateKeyKey)
}

// LooseKeys returns the keys of a Secret or a ConfigMap that it could be without, and be given later.
func LooseKeys(o *Object) []Pointer {
	data := Part(o, "data")
	isLoose := o.GetKind() == ConfigMaps.Kind || slices.Contains([]corev1.SecretType{corev1.SecretTypeOpaque, corev1.SecretTypeTLS}, corev1.SecretType(Text(o, "type")))
	if data == nil || !isLoose || o.Object["immutable"] == true {
		return nil
	}
	var keys []Pointer
	for _, key := range slices.Sorted(maps.Keys(data.Object)) {
		if !isRequiredKey(o, key) {
			keys = append(keys, PointerTo("data", key))
		}
	}
	return keys
}
