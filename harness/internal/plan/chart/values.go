package chart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// readValues merges the files in their order, and then the entries of set.
func readValues(p *plan.Plan, path string, spec *scenario.Chart) (map[string]any, error) {
	values := map[string]any{}
	for i, file := range spec.Values {
		_, err := os.Stat(p.Path(file))
		if err != nil {
			return nil, p.Errorf(plan.Index(path+".values", i), "cannot read %s: %s", p.Path(file), input.Reason(err))
		}
		documents, err := input.ReadManifest(p.Path(file))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			read, err := loader.LoadValues(bytes.NewReader(document.JSON))
			if err != nil {
				return nil, document.At.Errorf("a file of values must be a mapping")
			}
			values = loader.MergeMaps(values, read)
		}
	}
	set, err := p.Follow(spec.Set)
	if err != nil {
		return nil, p.Errorf(path+".set", "%v", err)
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		err := setValue(values, key, set[key])
		if err != nil {
			return nil, p.Errorf(path+".set", "cannot set %s: %v", key, err)
		}
	}
	return values, nil
}

// setValue keeps a whole number whole, as --set does, and adds a mapping's entries to those that are there.
func setValue(values map[string]any, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	entries, isMapping := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		err := setValue(values, key+"."+special.ReplaceAllString(name, `\$0`), entries[name])
		if err != nil {
			return err
		}
	}
	_, notWhole := strconv.Atoi(string(encoded))
	switch {
	case isMapping && len(entries) > 0:
		return nil
	case notWhole == nil:
		return strvals.ParseInto(key+"="+string(encoded), values)
	}
	return strvals.ParseJSON(key+"="+string(encoded), values)
}

// special matches what has a meaning in the path of a value.
var special = regexp.MustCompile(`[.,=\[\\]`)

// Typed gives each value the type that helm's --set would: a boolean, a whole number, null, a {list}, or else text.
func Typed(set map[string]string) map[string]any {
	typed := map[string]any{}
	for key, text := range set {
		typed[key] = text
		parsed, err := strvals.Parse("value=" + text)
		if err == nil && len(parsed) == 1 {
			typed[key] = parsed["value"]
		}
	}
	return typed
}

// Variables returns a variable for each value, or for each item of a list, so that a saved plan can refer to those
// that may be secret.
func Variables(set map[string]string) map[string]string {
	variables := map[string]string{}
	for key, value := range Typed(set) {
		items, isList := value.([]any)
		for i, item := range items {
			variables[plan.VariableFor(plan.Index(key, i))] = fmt.Sprint(item)
		}
		if !isList {
			variables[plan.VariableFor(key)] = set[key]
		}
	}
	return variables
}
