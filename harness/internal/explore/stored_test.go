package explore

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/result"
)

// leaves returns each value in the JSON that is not a zero, with its path.
func leaves(path string, data json.RawMessage) (all []string) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	var text string
	switch {
	case json.Unmarshal(data, &fields) == nil:
		for key, value := range fields {
			all = append(all, leaves(path+"."+key, value)...)
		}
	case json.Unmarshal(data, &items) == nil:
		for i, item := range items {
			all = append(all, leaves(fmt.Sprint(path, ".", i), item)...)
		}
	case json.Unmarshal(data, &text) == nil && text != "":
		all = append(all, path+"="+text)
	case string(data) != `""` && string(data) != "0" && string(data) != "false":
		all = append(all, path+"="+string(data))
	}
	return all
}

func opensWhole[T any](t *testing.T, file string) {
	t.Helper()
	g := NewWithT(t)
	stored, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	var opened T
	g.Expect(json.Unmarshal(stored, &opened)).To(Succeed())
	again, err := json.Marshal(&opened)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(leaves("", stored)).To(And(Not(BeEmpty()), HaveEach(BeElementOf(leaves("", again)))))
}

func TestWhatAnExplorationStoredInFormat1OpensWhole(t *testing.T) {
	opensWhole[Memory](t, "testdata/resume-1.json")
	opensWhole[result.Result](t, "testdata/result-1.json")
}
