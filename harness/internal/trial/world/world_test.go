package world_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// withoutKey omits the key k of one ConfigMap, and counts the writes that it has put off.
type withoutKey struct {
	world.Omission
	id     object.ID
	putOff int
}

func (w *withoutKey) Fields(id object.ID) []object.Pointer {
	if id != w.id {
		return nil
	}
	return []object.Pointer{"/data/k"}
}

func (w *withoutKey) PutOff() { w.putOff++ }

func TestOnlyAWriteThatHasAnOmittedFieldIsTrimmed(t *testing.T) {
	kept, other := object.ConfigMaps.ID("shop", "kept"), object.ConfigMaps.ID("shop", "other")
	for _, c := range []struct {
		id      object.ID
		key     string
		isWhole bool
	}{{kept, "k", false}, {kept, "j", true}, {other, "k", true}} {
		omission := &withoutKey{id: kept}
		written := &object.Object{Object: map[string]any{"data": map[string]any{c.key: "v"}}}
		allowed, isWhole := world.Omissions{omission}.Trim(c.id, written)
		has := object.PointerTo("data", c.key).IsIn
		if isWhole != c.isWhole || has(allowed) != c.isWhole || !has(written) || (omission.putOff == 0) != c.isWhole {
			t.Errorf("%s of %s: may write %v of %v, and put off %d", c.key, c.id, allowed, written, omission.putOff)
		}
	}
}

func TestANeedIsAnnouncedAndStaysOpenUntilItIsMet(t *testing.T) {
	var needs world.Needs
	var heard []string
	needs.Listen(func(need *world.Need) { heard = append(heard, need.Program) })
	met := needs.Add(world.Need{Program: "first"})
	needs.Add(world.Need{Program: "second"})
	met()
	if open := needs.Open(); len(heard) != 2 || len(open) != 1 || open[0].Program != "second" {
		t.Errorf("heard of %q, and %v are open", heard, open)
	}
}
