package object_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
)

func TestAFieldIsThereUnlessItIsEmpty(t *testing.T) {
	o := &object.Object{}
	err := o.UnmarshalJSON([]byte(`{"kind": "Service", "metadata": {"labels": {"a/b": "c"}}, "spec": {"ports": [{"name": "web"}]}, "status": {"loadBalancer": {}, "replicas": 0}}`))
	if err != nil {
		t.Fatal(err)
	}
	for pointer, want := range map[object.Pointer]bool{
		"/metadata/labels/a~1b": true, "/spec/ports/0/name": true, "/spec/ports/0": true,
		"/spec/ports/1/name": false, "/status": false, "/kind/of": false, "/data/key": false,
	} {
		if pointer.IsIn(o) != want {
			t.Errorf("%s is there: %t", pointer, !want)
		}
		trimmed := o.DeepCopy()
		pointer.Remove(trimmed)
		if pointer.IsIn(trimmed) {
			t.Errorf("%s is still there", pointer)
		}
	}
}
