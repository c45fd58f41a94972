package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	fuzz "github.com/google/gofuzz"

	"github.com/tardy/tardy/harness/scenario"
)

// draw decides every range and order. Each has a stream of its own, so adding one changes no other.
func (p *Plan) draw() {
	seen := map[string]int{}
	for i := range p.Faults {
		fault := &p.Faults[i]
		key := fault.String()
		seen[key]++
		if seen[key] > 1 {
			key = fmt.Sprintf("%s #%d", key, seen[key])
		}
		p.drawRanges(reflect.ValueOf(fault), key)
		if fault.Reorder != nil && !fault.Ordered {
			for j := len(fault.Reorder) - 1; j > 0; j-- {
				k := p.between(0, int64(j), fmt.Sprintf("%s order %d", key, j))
				fault.Reorder[j], fault.Reorder[k] = fault.Reorder[k], fault.Reorder[j]
			}
			fault.Ordered = true
		}
	}
	for _, operator := range p.Operators {
		p.drawRanges(reflect.ValueOf(operator.Ready), "ready "+operator.Name)
	}
	for _, step := range p.Steps {
		p.drawRanges(reflect.ValueOf(step.Wait), "wait "+step.Name)
	}
}

func (p *Plan) drawRanges(value reflect.Value, key string) {
	value = reflect.Indirect(value)
	if !value.IsValid() {
		return
	}
	switch r := value.Addr().Interface().(type) {
	case *scenario.Span:
		// Whole milliseconds keep the plan readable.
		r.Min += time.Duration(p.between(0, (r.Max-r.Min).Milliseconds(), key)) * time.Millisecond
		r.Max = r.Min
	case *scenario.Count:
		r.Min = int(p.between(int64(r.Min), int64(r.Max), key))
		r.Max = r.Min
	default:
		if value.Kind() == reflect.Struct {
			for field, child := range value.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
				p.drawRanges(child, key+" "+name)
			}
		}
		for i := 0; value.Kind() == reflect.Slice && i < value.Len(); i++ {
			p.drawRanges(value.Index(i), Index(key, i))
		}
	}
}

// between draws a number from low to high, both included.
func (p *Plan) between(low, high int64, key string) int64 {
	if high <= low {
		return low
	}
	digest := sha256.Sum256(slices.Concat(binary.BigEndian.AppendUint64(nil, uint64(p.Seed)), []byte(key)))
	var drawn uint64
	fuzz.NewWithSeed(int64(binary.BigEndian.Uint64(digest[:]))).Fuzz(&drawn)
	return low + int64(drawn%(uint64(high-low)+1))
}
