package endstate

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
)

const maxShown = 80

// Fields is an object's values by path, such as "spec.replicas".
type Fields map[string]string

var (
	// bookkeeping matches the paths that record how an object got there, not what it is.
	bookkeeping = regexp.MustCompile(`^(apiVersion|kind|metadata\.(name|namespace|uid|resourceVersion|generation|managedFields|annotations\.(tardy\.nudged|` +
		`deployment\.kubernetes\.io/revision|kubectl\.kubernetes\.io/last-applied-configuration))|spec\.clusterIPs?)$|` +
		`\.(observedGeneration|resourceVersion|nodePort)$|conditions\[[^\]]*\]\.message$`)
	// attempts matches, by kind, the paths that say how many tries it took to run a pod, and where.
	attempts = map[string]*regexp.Regexp{
		"Job": regexp.MustCompile(`^status\.(failed|uncountedTerminatedPods)`),
		"Pod": regexp.MustCompile(`^status\.podIP|^status\..*\.(restartCount|containerID|lastState\..*)$`),
	}
	// incidental matches values that are new in every trial, or on every control plane.
	incidental = regexp.MustCompile(`(?s)-----BEGIN .*-----END [A-Z ]+-----|^LS0tLS1CRUdJTi.*|\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)|` +
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|kube-api-access-\w+`)
)

// Flatten returns the object's fields, without those that differ by themselves.
func Flatten(o *object.Object) Fields {
	fields := Fields{}
	fields.add("", o.Object)
	tries := attempts[o.GetKind()]
	maps.DeleteFunc(fields, func(path, _ string) bool { return tries != nil && tries.MatchString(path) })
	for path, value := range fields {
		decoded, err := base64.StdEncoding.DecodeString(strings.Trim(value, `"`))
		if o.GetKind() == object.Secrets.Kind && strings.HasPrefix(path, "data.") && err == nil {
			fields[path] = fmt.Sprintf("%x", sha256.Sum256(incidental.ReplaceAll(decoded, nil)))
		}
	}
	return fields
}

func (f Fields) add(path string, value any) {
	if bookkeeping.MatchString(path) {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			f.add(strings.TrimPrefix(path+"."+key, "."), child)
		}
	case []any:
		// Lists of conditions, containers and the like are sets, in whatever order they were added to.
		seen := map[string]bool{}
		for i, child := range value {
			key := keyOf(child, path)
			if key == "" || seen[key] {
				key = strconv.Itoa(i)
			}
			seen[key] = true
			f.add(path+"["+key+"]", child)
		}
	case string:
		// An annotation that is only a time or an id is a controller's note to itself, whether or not it is there.
		masked := incidental.ReplaceAllString(value, "...")
		if masked != "..." || !strings.HasPrefix(path, "metadata.annotations.") {
			f[path] = strconv.Quote(masked)
		}
	case nil:
	default:
		f[path] = fmt.Sprint(value)
	}
}

func keyOf(item any, path string) string {
	finalizer, ok := item.(string)
	if ok && strings.HasSuffix(path, "finalizers") {
		return finalizer
	}
	fields, _ := item.(map[string]any)
	for _, key := range []string{"name", "type"} {
		text, ok := fields[key].(string)
		if ok {
			return incidental.ReplaceAllString(text, "...")
		}
	}
	return ""
}

func differing(a, b Fields) []string {
	all := Fields{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return a[path] == b[path] })
}

func describe(id object.ID, path, got, want string) string {
	if id.Resource == object.Secrets.Key() && strings.HasPrefix(path, "data.") {
		return path + " is not what it is after a clean run"
	}
	show := func(value string) string {
		runes := []rune(value)
		if len(runes) > maxShown {
			return string(runes[:maxShown]) + "..."
		} else if value == "" {
			return "not set"
		}
		return value
	}
	return fmt.Sprintf("%s is %s, but %s after a clean run", path, show(got), show(want))
}

var conditionPath = regexp.MustCompile(`^(.*conditions\[([^\]]*)\])\.`)

// isHarmlessRemnant reports whether a field that the clean runs lack only shows that trouble has passed: it is empty, or part of
// a condition that is in good order.
func (f Fields) isHarmlessRemnant(path string, clean Fields) bool {
	match := conditionPath.FindStringSubmatch(path)
	if match != nil && clean[match[1]+".status"] == "" {
		return !mention.Condition(object.Condition{Type: match[2], Status: strings.Trim(f[match[1]+".status"], `"`)}).Alarming
	}
	return clean[path] == "" && slices.Contains([]string{`""`, "0", "false"}, f[path])
}
