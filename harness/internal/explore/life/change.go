package life

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/turns"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// mostOfASort limits the counts, the flags and the inputs that are changed, since each needs clean runs of its own.
const mostOfASort = 2

// slowPods is longer than most operators poll, and than a standby takes to get the Lease.
const slowPods = 30 * time.Second

func (d deriver) changes() []Life {
	// After a point of rest of the scenario's own, its other steps would have to wait for slow pods.
	restsEarly := slices.ContainsFunc(d.Plan.Rests(), func(rest int) bool { return rest < len(d.Plan.Steps)-1 })
	if d.Plan.Skips() && d.Plan.Cluster.SlowPods == 0 && !restsEarly {
		d.Plan = d.Plan.Derive(func(p *plan.Plan) { p.Cluster.SlowPods = slowPods })
	}
	if d.Changed != "" {
		apply := []scenario.Step{{Name: "change", Apply: &scenario.Manifest{Path: d.Changed}}}
		return []Life{d.life(Change, "", apply, rest("changed"), d.applies, rest("changed-back"))}
	}
	var counts, rollouts, flags, growths, inputs []Life
	for _, item := range d.sample {
		for _, s := range d.settingsOf(item) {
			switch value := s.value.(type) {
			// Down to another count than the first, so that the one between matters.
			case int64:
				counts = append(counts, d.setTwice(s, value+2, "scaled-up", value+1, "scaled-down"))
			case bool:
				flags = append(flags, d.setTwice(s, !value, "switched", value, "switched-back"))
			case string:
				rollouts = append(rollouts, d.rollout(s, value)...)
				growths = append(growths, d.growth(s, value)...)
			}
		}
	}
	all := slices.Collect(d.Manifests.All())
	for i, item := range all {
		isRead := slices.Contains(d.Profile.Inputs, d.identify(item)) || slices.Contains(d.sampleIDs(), d.identify(item))
		isSame := func(later manifest.Item) bool { return d.identify(later) == d.identify(item) }
		key, value := shortestValue(item.Object)
		if isRead && !slices.ContainsFunc(all[i+1:], isSame) && item.GetKind() == object.ConfigMaps.Kind && key != "" {
			inputs = append(inputs, d.setTwice(setting{id: d.identify(item), path: []string{"data", key}}, another(value), "changed", value, "changed-back"))
		}
	}
	first := func(lives []Life, most int) []Life { return lives[:min(len(lives), most)] }
	return turns.Take(first(counts, mostOfASort), first(growths, 1), first(rollouts, 1), first(flags, mostOfASort), first(inputs, mostOfASort))
}

// setting is a field of an object, with its present value.
type setting struct {
	id    object.ID
	path  []string
	value any
	// list, if set, is the list at the beginning of the path that the field is in, which a merge patch has to give whole.
	list []any
	// inItem is the path within the list's first item.
	inItem []string
}

func (s setting) keys() []string { return slices.Concat(s.path, s.inItem) }

func (s setting) key() string { return s.keys()[len(s.keys())-1] }

func (s setting) String() string { return fmt.Sprintf("%s of %s", strings.Join(s.keys(), "."), s.id) }

func (d deriver) setTwice(s setting, first any, firstRest string, second any, secondRest string) Life {
	return d.life(Change, s.String(), patch("change", s.id, s.merge(first)), rest(firstRest), patch("change", s.id, s.merge(second)), rest(secondRest))
}

func (s setting) merge(value any) map[string]any {
	if s.list != nil {
		list, _ := runtime.DeepCopyJSONValue(s.list).([]any)
		item, _ := list[0].(map[string]any)
		_ = unstructured.SetNestedField(item, value, s.inItem...) // the path was read from that item
		value = list
	}
	merge := map[string]any{}
	_ = unstructured.SetNestedField(merge, value, s.path...) // nothing is in the way in an empty map
	return merge
}

// countName matches the names of the numbers that say how many there are of something, unlike a port or a timeout.
var countName = regexp.MustCompile(`(?i)(replicas?|count|^size|shards|instances|members|nodes|parallelism)$`)

// largestCount tells a count from the size of a key or a buffer, and keeps the pods few.
const largestCount = 32

// settingsOf returns the counts, the flags and the texts of an object's spec: those that it sets, the least deeply nested first, and
// then those that only its CRD knows of.
func (d deriver) settingsOf(item manifest.Item) []setting {
	var found []setting
	var walk func(at setting, fields map[string]any)
	walk = func(at setting, fields map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			inner := at.below(key, fields[key])
			switch value := inner.value.(type) {
			case map[string]any:
				walk(inner, value)
			case []any:
				first, _ := append(slices.Clip(value), nil)[0].(map[string]any)
				if inner.list == nil {
					inner.list = value
					walk(inner, first)
				}
			case bool, string:
				found = append(found, inner)
			case int64:
				if countName.MatchString(key) && value <= largestCount {
					found = append(found, inner)
				}
			}
		}
	}
	spec := setting{id: d.identify(item), path: []string{"spec"}}
	written := specOf(item)
	walk(spec, written)
	slices.SortStableFunc(found, func(a, b setting) int { return cmp.Compare(len(a.keys()), len(b.keys())) })
	defaults := d.defaultsOf(item)
	maps.DeleteFunc(defaults, func(key string, _ any) bool { return written[key] != nil })
	walk(spec, defaults)
	return found
}

func (s setting) below(key string, value any) setting {
	s.value = value
	if s.list == nil {
		s.path = append(slices.Clip(s.path), key)
	} else {
		s.inItem = append(slices.Clip(s.inItem), key)
	}
	return s
}

// specOf returns the spec with the types of number that JSON gives, whether it came from a file or from Go.
func specOf(item manifest.Item) (fields map[string]any) {
	encoded, _ := json.Marshal(item.Object.Object["spec"]) // it is about to be sent as JSON too
	_ = utiljson.Unmarshal(encoded, &fields)               // what is no mapping has no fields
	return fields
}

// defaultsOf returns the numbers and the booleans at the top of the spec in the object's CRD, with what they are when unset.
func (d deriver) defaultsOf(item manifest.Item) map[string]any {
	defaults := map[string]any{}
	for crd := range d.Manifests.All() {
		if crd.GetKind() != object.CRDs.Kind || crd.GetName() != d.identify(item).Resource {
			continue
		}
		for _, version := range object.Items(crd.Object, "spec", "versions") {
			properties := object.Part(version, "schema", "openAPIV3Schema", "properties", "spec", "properties")
			if object.Text(version, "name") != item.GroupVersionKind().Version || properties == nil {
				continue
			}
			for key := range properties.Object {
				unset := map[string]any{"integer": int64(1), "boolean": false}[object.Text(properties, key, "type")]
				given, _, _ := unstructured.NestedFieldNoCopy(properties.Object, key, "default")
				if unset != nil {
					defaults[key] = cmp.Or(given, unset)
				}
			}
		}
	}
	return defaults
}

// shortestValue picks the key that is the least likely to hold a file with a format of its own.
func shortestValue(configMap *object.Object) (key, value string) {
	data, _, _ := unstructured.NestedStringMap(configMap.Object, "data")
	for _, other := range slices.Sorted(maps.Keys(data)) {
		if key == "" || len(data[other]) < len(value) {
			key, value = other, data[other]
		}
	}
	return key, value
}

// another returns a text that differs from the value, and that whatever reads the value can most likely still read.
func another(value string) string {
	number, numberErr := strconv.Atoi(value)
	truth, truthErr := strconv.ParseBool(value)
	switch {
	case numberErr == nil:
		return strconv.Itoa(number + 1)
	case truthErr == nil:
		return strconv.FormatBool(!truth)
	case strings.ContainsAny(value, "\n{:="):
		return value + "\n"
	}
	return value + "2"
}
