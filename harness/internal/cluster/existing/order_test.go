package existing

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// change is a write to the named object, or without a name the news that a revision exists.
func change(revision int64, name string) object.Change {
	if name == "" {
		return object.Change{Revision: revision}
	}
	o := &object.Object{}
	o.SetName(name)
	return object.Change{Revision: revision, Object: o}
}

func TestChangesArePutInTheOrderOfTheirRevisions(t *testing.T) {
	for name, test := range map[string]struct {
		listed, watched []object.Change
		// atOnce is what follows the revision 10 of the beginning, and later what follows that once the grace is over.
		atOnce, later []string
	}{
		"the first lists are the state at the beginning": {
			listed: []object.Change{change(11, "new"), change(7, "b"), change(3, "a")}, atOnce: []string{"10 a", "10 b", "11 new"},
		},
		"a watch that is ahead waits for the others": {
			watched: []object.Change{change(13, "c"), change(12, "b"), change(11, "a")}, atOnce: []string{"11 a", "12 b", "13 c"},
		},
		"a revision that no watch shows is given up": {
			watched: []object.Change{change(11, "a"), change(14, "c"), change(13, "b")}, atOnce: []string{"11 a"}, later: []string{"13 b", "14 c"},
		},
		"a change that comes too late is kept, and revisions never go back": {
			watched: []object.Change{change(11, "a"), change(9, "late")}, atOnce: []string{"11 a", "11 late"},
		},
		"the news of a revision waits for its change": {
			watched: []object.Change{change(11, ""), change(11, "a")}, atOnce: []string{"11 a", "11"},
		},
		"the news of a revision without a change comes in the end": {
			watched: []object.Change{change(11, "")}, later: []string{"11"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				applied := make(chan string, 10)
				after := func(wait time.Duration) (all []string) {
					time.Sleep(wait)
					synctest.Wait()
					for len(applied) > 0 {
						all = append(all, <-applied)
					}
					return all
				}
				o := newOrder(func(c object.Change) {
					if c.Object == nil {
						applied <- fmt.Sprint(c.Revision)
					} else {
						applied <- fmt.Sprint(c.Revision, " ", c.Object.GetName())
					}
				})
				for _, c := range test.listed {
					o.add(c)
				}
				g.Expect(after(time.Minute)).To(BeEmpty())
				o.begin(10)
				for _, c := range test.watched {
					o.add(c)
				}
				g.Expect(after(0)).To(Equal(append([]string{"10"}, test.atOnce...)))
				go o.run(t.Context())
				g.Expect(after(240 * time.Millisecond)).To(BeEmpty())
				g.Expect(after(40 * time.Millisecond)).To(Equal(test.later))
			})
		})
	}
}
