package object_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/object"
)

func TestFilesAreDecodedAndStringDataWins(t *testing.T) {
	g := NewWithT(t)
	for written, want := range map[string]string{
		`{"kind": "Secret", "data": {"a": "b2xk", "b": "b2xk"}, "stringData": {"a": "new"}}`: "map[a:new b:old]",
		`{"kind": "ConfigMap", "data": {"a": "b2xk"}, "binaryData": {"b": "b2xk"}}`:          "map[a:b2xk b:old]",
	} {
		o := &object.Object{}
		g.Expect(o.UnmarshalJSON([]byte(written))).To(Succeed())
		g.Expect(fmt.Sprintf("%s", object.Files(o))).To(Equal(want))
	}
}
