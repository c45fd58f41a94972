package input

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func TestMembersHaveTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"kind: List\nitems:\n- a: 1\n  b:\n  - 2\n- c: |\n    - 3\n-\n  d: 4\nmetadata: {}\n": "[m:3 m:6 m:8]",
		"# dump\nitems:\r\n\r\n  # first\r\n  - a: 1\r\n  - b: 2\r\nkind: List\r\n":           "[m:5 m:6]",
		"a: 1\n---\nitems:\n- a: 1\n- b: 2":                                                   "[m:4 m:5]",
		"items:\n- &one {a: 1}\n- *one\n":                                                     "[]",
	} {
		documents, err := DecodeManifest("m", []byte(text))
		if err != nil {
			t.Fatalf("%q gives %v", text, err)
		}
		got := fmt.Sprint(documents[len(documents)-1].Members)
		if got != want {
			t.Errorf("%q has members at %s; want %s", text, got, want)
		}
	}
}

// The pieces include each way in which a line that begins with a dash or a key may be neither.
func TestAListMeansTheSameInPieces(t *testing.T) {
	pieces := []string{
		"- a: 1\n", "- a: yes\n  b:\n  - 010\n", "  - c: 2\n", "-\n  d: ~\n", "- e: |+\n    text\n\n", "# note\n", "\n", "- 1e3\n", "-1\n", "- - x\n",
		"- f: \"open\n", "  shut\"\n", "- g: [1,\n", "  2]\n", "- &x {h: 1}\n", "- *x\n", "- <<: *x\n", "kind: &x List\n", "other: *x\n", "other:\n",
		"text: \"open\n", "text: |\n", "items:\n", "--- l\n", "- m: |\n    end", "items: []\n", "...\n", "\"quoted\": 1\n", "- i: 9007199254740993\r\n", "-\tj\n", " k: 1\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int) string {
		var text strings.Builder
		for range random.IntN(most + 1) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	meaning := func(data []byte) (value any) {
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // nil differs from every list
		return value
	}
	split := 0
	for range 30_000 {
		text := some(2) + "items:\n" + some(5)
		list, isSplit := decodeList(Position{}, []byte(text))
		if !isSplit {
			continue
		}
		split++
		var whole json.RawMessage
		err := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), sniffed).Decode(&whole)
		if err != nil || !reflect.DeepEqual(meaning(whole), meaning(list.JSON)) {
			t.Fatalf("%q is %s in pieces, and %s, %v as a whole", text, list.JSON, whole, err)
		}
	}
	if split < 500 {
		t.Errorf("only %d lists were split", split)
	}
}
