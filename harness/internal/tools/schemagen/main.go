// Schemagen prints the JSON Schema of a scenario file, from the Go types and their comments.
// It runs in the scenario package's folder.
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/tardy/tardy/harness/scenario"
)

const (
	duration = `(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)`
	variable = `.*\$\{.+\}.*`
)

func text(pattern string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: pattern}
}

func either(schemas ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: schemas}
}

func scalar() *jsonschema.Schema {
	return either(text(""), &jsonschema.Schema{Type: "number"}, &jsonschema.Schema{Type: "boolean"})
}

// shortForm describes the types that are not written as their Go fields.
func shortForm(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return text("^(" + duration + "|" + variable + ")$")
	case reflect.TypeFor[scenario.Span]():
		return text("^(" + duration + `(\.\.` + duration + ")?|" + variable + ")$")
	case reflect.TypeFor[scenario.Count]():
		return either(&jsonschema.Schema{Type: "integer", Minimum: "1"}, text(`^([0-9]+(\.\.[0-9]+)?|`+variable+")$"))
	case reflect.TypeFor[int]():
		return either(&jsonschema.Schema{Type: "integer"}, text("^"+variable+"$"))
	case reflect.TypeFor[bool]():
		return either(&jsonschema.Schema{Type: "boolean"}, text("^"+variable+"$"))
	case reflect.TypeFor[scenario.Command]():
		return either(text(""), &jsonschema.Schema{Type: "array", Items: scalar()})
	case reflect.TypeFor[scenario.Manifest]():
		return either(text(""), &jsonschema.Schema{Type: "object", Required: []string{"apiVersion", "kind"}}, &jsonschema.Schema{Ref: "#/$defs/Chart"})
	case reflect.TypeFor[map[string]string]():
		return &jsonschema.Schema{Type: "object", AdditionalProperties: scalar()}
	}
	return nil
}

// describeStep adds the keys of a chart, and the other forms of delete and wait.
func describeStep(step, chart *jsonschema.Schema) {
	for key, property := range chart.Properties.FromOldest() {
		if key != "wait" {
			step.Properties.Set(key, property)
		}
	}
	for key, other := range map[string]*jsonschema.Schema{"delete": {Ref: "#/$defs/Deletion"}, "wait": shortForm(reflect.TypeFor[bool]())} {
		property := step.Properties.Value(key)
		both := either(property, other)
		both.Description, property.Description = property.Description, ""
		step.Properties.Set(key, both)
	}
}

func main() {
	reflector := jsonschema.Reflector{FieldNameTag: "yaml", Mapper: shortForm, ExpandedStruct: true, Anonymous: true}
	err := reflector.AddGoComments(reflect.TypeFor[scenario.Scenario]().PkgPath(), ".")
	if err != nil {
		log.Fatal(err)
	}
	schema := reflector.Reflect(scenario.Scenario{})
	schema.Title = "Tardy scenario"
	schema.Properties.Value("apiVersion").Const = scenario.APIVersion
	schema.Properties.Value("kind").Const = scenario.Kind
	judges := text("")
	for _, name := range scenario.Judges() {
		judges.Enum = append(judges.Enum, name)
	}
	schema.Properties.Value("judges").PropertyNames = judges
	schema.Properties.Value("knownFailure").Items = either(judges, text("^("+strings.Join(scenario.Judges(), "|")+")-[0-9a-f]{8}$"))
	definitions := schema.Definitions
	definitions["Step"].Properties.Value("outcome").Enum = []any{scenario.Succeeds, scenario.Fails}
	definitions["Cluster"].Properties.Value("type").Enum = []any{scenario.Embedded, scenario.KindCluster, scenario.Existing}
	definitions["Serve"].Properties.Value("port").Type = ""
	definitions["Fault"].Properties.Value("replica").Type = ""
	definitions["Chart"] = reflector.Reflect(scenario.Chart{})
	definitions["Chart"].Version = ""
	definitions["Deletion"] = reflector.Reflect(scenario.Deletion{})
	definitions["Deletion"].Version = ""
	describeStep(definitions["Step"], definitions["Chart"])
	definitions["Image"] = either(text(""), &jsonschema.Schema{Type: "array", Items: scalar()}, definitions["Image"])
	definitions["Target"] = either(text(""), definitions["Target"])
	definitions["Trigger"] = either(&jsonschema.Schema{Const: "never"}, definitions["Trigger"])

	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(schema)
	if err != nil {
		log.Fatal(err)
	}
}
