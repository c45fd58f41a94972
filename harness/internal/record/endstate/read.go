package endstate

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/names"
)

var (
	// bookkeeping matches the paths that record how an object got there, not what it is.
	bookkeeping = regexp.MustCompile(`^\.(apiVersion|kind|metadata\.(name|namespace|uid|resourceVersion|generation|managedFields|annotations\.(tardy\.nudged|` +
		`control-plane\.alpha\.kubernetes\.io/leader|deployment\.kubernetes\.io/revision|kubectl\.kubernetes\.io/last-applied-configuration)))$|` +
		`\.(observedGeneration|resourceVersion)$|onditions\[[^\]]*\]\.message$`)
	// tries matches, by kind, the paths that say how many tries it took to run a pod.
	tries = map[string]*regexp.Regexp{
		"Job": regexp.MustCompile(`^\.status\.(failed|uncountedTerminatedPods)$`),
		"Pod": regexp.MustCompile(`^\.status\..*\.(restartCount|containerID|lastState)$`),
	}
	// moment matches a time.
	moment = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)`)
	// drawn matches what is new in every trial and that Tardy does not see being made: times, keys and certificates,
	// a program's own UUIDs, and the name of a token's volume.
	drawn = regexp.MustCompile(`(?s)-----BEGIN .*-----END [A-Z ]+-----|^LS0tLS1CRUdJTi.*|` + moment.String() +
		`|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|kube-api-access-[\w*]+`)
)

// reader turns one object into its fields, with a stable name for all that differs between runs.
type reader struct {
	names *names.Table
	kind  string
}

func read(table *names.Table, o *object.Object) *field {
	return cmp.Or(reader{table, o.GetKind()}.field("", o.Object), &field{Count: 1})
}

// field returns nil for a part that is left out or has nothing in it. The value is a part of an unstructured object.
func (r reader) field(path string, value any) *field {
	if bookkeeping.MatchString(path) || tries[r.kind] != nil && tries[r.kind].MatchString(path) {
		return nil
	}
	f := &field{Count: 1, Children: map[string]*field{}}
	add := func(key string, value any) {
		child := merged(f.Children[key], r.field(path+key, value))
		if child != nil {
			f.Children[key] = child
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			add("."+r.stable(key), child)
		}
	case []any:
		// Lists of conditions, containers and the like are sets, in whatever order they were added to.
		for i, item := range value {
			key := "[" + r.stable(keyOf(item, path)) + "]"
			if key == "[]" || f.Children[key] != nil {
				key = "[" + strconv.Itoa(i) + "]"
			}
			add(key, item)
		}
	case string:
		return r.text(path, value)
	case nil:
	default:
		return r.scalar(path, fmt.Sprint(value))
	}
	if len(f.Children) == 0 {
		return nil
	}
	return f
}

func (r reader) stable(text string) string {
	return drawn.ReplaceAllString(r.names.Text(text), "...")
}

func (r reader) scalar(path, value string) *field {
	// A number elsewhere may well equal a port by chance.
	if strings.HasSuffix(strings.ToLower(path), "port") {
		value = r.names.Text(value)
	}
	return &field{Count: 1, Values: []string{value}}
}

func (r reader) text(path, value string) *field {
	if r.kind == object.Secrets.Kind && strings.HasPrefix(path, ".data.") {
		decoded, _ := base64.StdEncoding.DecodeString(value) // the server has checked it
		return r.scalar("", fmt.Sprintf("%x", sha256.Sum256([]byte(r.stable(string(decoded))))))
	}
	value = r.stable(value)
	// An annotation that is only a time or an id is a controller's note to itself, whether or not it is there.
	if value == "..." && strings.HasPrefix(path, ".metadata.annotations.") {
		return nil
	}
	return r.scalar("", strconv.Quote(value))
}

func keyOf(item any, path string) string {
	finalizer, ok := item.(string)
	if ok && strings.HasSuffix(path, "finalizers") {
		return finalizer
	}
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	kind, _ := fields["type"].(string)
	return cmp.Or(name, kind)
}

// IsHeartbeat reports whether an update has altered nothing but times.
func IsHeartbeat(update object.Update) bool {
	return update.Old != nil && update.New != nil && sameButTimes(update.Old.Object, update.New.Object)
}

func sameButTimes(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		other, ok := b.(map[string]any)
		for key, value := range a {
			ok = ok && (key == "managedFields" || key == "resourceVersion" || key == "generation" || sameButTimes(value, other[key]))
		}
		return ok && len(a) == len(other)
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, sameButTimes)
	case string:
		other, ok := b.(string)
		return ok && (a == other || moment.ReplaceAllString(a, "") == moment.ReplaceAllString(other, ""))
	}
	return a == b
}
