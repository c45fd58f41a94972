package departure

import (
	"cmp"
	"slices"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

const (
	rowsBefore, mostRows = 8, 80
	// mostCells bounds the time that lining up takes, which grows with the square of the cells.
	mostCells = 2000
)

// cell is one side of a row.
type cell struct {
	result.Act
	// name is what lines it up with a cell of the other run.
	name, kind       string
	differs, departs bool
}

// cells returns a run's column. A program repeats itself in each pass, so an act is counted where it first stood since the
// last step, start or turn of a fault.
func (c *comparison) cells(run *conduct, differences []difference) (cells []*cell, names []string) {
	acts := slices.Clone(run.acts)
	for i := range run.events {
		e := &run.events[i]
		isTardys := slices.Contains([]trace.Type{trace.StepBegin, trace.FaultBegin, trace.FaultStep, trace.FaultEnd}, e.Type)
		if isTardys && timeline.Describe(c.Plan, *e) != "" {
			acts = append(acts, &act{Event: e, name: timeline.Describe(c.Plan, *e)})
		}
	}
	slices.SortFunc(acts, func(a, b *act) int { return cmp.Compare(a.Seq, b.Seq) })
	first := map[string]*cell{}
	for _, a := range acts {
		next := &cell{Act: run.shown(a.Event, a.text()), name: a.name, departs: a == c.at}
		next.differs = next.departs || slices.ContainsFunc(differences, func(d difference) bool { return d.act == a })
		switch a.Type {
		case trace.StepBegin:
			next.kind = "step"
		case trace.FaultBegin, trace.FaultStep, trace.FaultEnd:
			next.kind = "fault"
		default:
		}
		if next.kind != "" || a.Type == trace.Start {
			clear(first)
		}
		if earlier := first[next.Text]; earlier != nil && !next.differs {
			earlier.Times = max(earlier.Times, 1) + 1
		} else if len(cells) < mostCells || next.differs {
			first[next.Text] = next
			cells, names = append(cells, next), append(names, next.name)
		}
	}
	return cells, names
}

// rows lines the failing trial up with the first clean run.
func (c *comparison) rows() []result.Row {
	here, hereNames := c.cells(c.here, c.extra)
	clean, cleanNames := c.cells(c.cleans[0], c.missing)
	var rows []result.Row
	for _, op := range difflib.NewMatcherWithJunk(hereNames, cleanNames, false, nil).GetOpCodes() {
		for i := op.I1; i < op.I2; i++ {
			row := result.Row{Here: &here[i].Act, Kind: here[i].kind, Differs: here[i].differs, Departs: here[i].departs}
			if op.Tag == 'e' {
				other := clean[op.J1+i-op.I1]
				row.Clean, row.Differs = &other.Act, row.Differs || other.differs
			}
			rows = append(rows, row)
		}
		for j := op.J1; op.Tag != 'e' && j < op.J2; j++ {
			rows = append(rows, result.Row{Clean: &clean[j].Act, Kind: clean[j].kind, Differs: clean[j].differs})
		}
	}
	start := max(0, slices.IndexFunc(rows, func(row result.Row) bool { return row.Differs })-rowsBefore)
	return fewer(rows[start:])
}

// fewer drops rows from the end, first those in which nothing differs, and never the departure.
func fewer(rows []result.Row) []result.Row {
	for _, isKept := range []func(result.Row) bool{
		func(row result.Row) bool { return row.Differs || row.Kind != "" },
		func(row result.Row) bool { return row.Departs },
	} {
		for i := len(rows) - 1; i >= 0 && len(rows) > mostRows; i-- {
			if !isKept(rows[i]) {
				rows = slices.Delete(rows, i, i+1)
			}
		}
	}
	return rows
}
