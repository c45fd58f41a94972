package report

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/saved"
)

//go:embed page/page.html page/*.css page/*.js
var pageFiles embed.FS

// scripts are in the order in which they need each other.
var scripts = []string{
	"types.js", "dom.js", "words.js", "address.js", "place.js", "findings.js", "departure.js", "axis.js", "looks.js", "paint.js", "waterfall.js",
	"events.js", "controls.js", "trial.js", "groups.js", "plans.js", "map.js", "likeness.js", "exploration.js", "overview.js", "theme.js", "main.js",
}

// A page has the waterfalls of so many trials, while their packed traces stay under so many bytes.
const (
	maxWaterfalls     = 60
	maxWaterfallBytes = 12 << 20
)

type pageData struct {
	*result.Result
	// Trials take the place of the result's.
	Trials []result.Trial `json:"trials"`
	Gaps   []string       `json:"gaps"`
	// Judges says what each is for. Frequencies has a sentence for each of the report's groups, and Origins for each run, by its ID.
	Judges      map[string]string `json:"judges"`
	Frequencies []string          `json:"frequencies"`
	Origins     map[string]string `json:"origins"`
	AbsentKnown string            `json:"absentKnown"`
	// Waterfalls are by the trial's folder. Each is JSON, gzipped and in base64.
	Waterfalls map[string]string `json:"waterfalls"`
}

func dataOf(r *result.Result) pageData {
	data := pageData{Result: r, Trials: abridged(r.Trials), Gaps: gaps(r), AbsentKnown: r.AbsentKnown(), Judges: judge.Purposes, Origins: map[string]string{}, Waterfalls: map[string]string{}}
	if r.Run != nil {
		data.Origins[r.Run.ID] = r.Run.Origin()
	}
	if r.Report == nil {
		return data
	}
	for _, source := range r.Report.Sources {
		data.Origins[source.ID] = source.Origin()
	}
	for _, g := range r.Report.Groups {
		data.Frequencies = append(data.Frequencies, g.Frequency())
	}
	return data
}

// abridged leaves little of a plan's plain pass if the plan passed again later. The page only counts those, and in a merge
// of many nights they would be most of its size.
func abridged(trials []result.Trial) []result.Trial {
	short := append([]result.Trial{}, trials...)
	passedLater := map[string]bool{}
	for i, t := range slices.Backward(trials) {
		if t.Faults != "" && passedLater[t.Title()] && t.Verdict == result.Pass && len(t.Findings)+len(t.Warnings) == 0 {
			short[i] = result.Trial{Scenario: t.Scenario, Verdict: t.Verdict, Faults: t.Faults, Dir: t.Dir, Run: t.Run, Findings: t.Findings}
		}
		passedLater[t.Title()] = passedLater[t.Title()] || t.Verdict == result.Pass
	}
	return short
}

func writePage(w io.Writer, out *result.Folder, r *result.Result) error {
	data := dataOf(r)
	size := 0
	for _, t := range worthDrawing(r) {
		if len(data.Waterfalls) == maxWaterfalls || size > maxWaterfallBytes {
			break
		}
		// One whose folder is gone or cut off keeps its timeline.
		done, err := saved.Read(out.Path(t.Dir))
		if err == nil && data.Waterfalls[t.Dir] == "" {
			data.Waterfalls[t.Dir] = pack(draw(done.Plan, done.Events, t))
			size += len(data.Waterfalls[t.Dir])
		}
	}
	var script []byte
	for _, name := range scripts {
		source, _ := pageFiles.ReadFile("page/" + name) // they are embedded
		script = append(script, source...)
	}
	style, _ := pageFiles.ReadFile("page/page.css")
	digest := sha256.Sum256(script)
	return template.Must(template.ParseFS(pageFiles, "page/page.html")).Execute(w, struct {
		Mark   template.HTML
		Style  template.CSS
		Script template.JS
		Digest string
		Data   pageData
	}{result.Mark, template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(digest[:]), data})
}

// worthDrawing orders the trials: one of each kind of failure, one of each scenario, the other failures, the pools, and the rest.
func worthDrawing(r *result.Result) []result.Trial {
	var ranks [5][]result.Trial
	for _, flaw := range r.Exploration.AllFlaws() {
		ranks[0] = append(ranks[0], flaw.Trial)
	}
	seen := map[string]bool{}
	trials := slices.Clone(r.Trials)
	if r.Exploration != nil {
		slices.Reverse(trials) // the page links to a plan's last trial
	}
	for _, t := range trials {
		if t.Faults != "" && seen[t.Title()+string(t.Verdict)] {
			continue
		}
		seen[t.Title()+string(t.Verdict)] = true
		rank := 1
		key := fmt.Sprint(t.Scenario, t.Verdict, t.Excused, result.IDs(t.Warnings), signature(t.Findings, t.Reasons))
		if t.Verdict == result.Pass {
			rank++
		}
		if seen[key] {
			rank += 2
		}
		if r.Report != nil && slices.ContainsFunc(r.Report.Groups, func(g result.Group) bool { return g.Smallest == t.Dir }) {
			rank = 0
		}
		seen[key] = true
		if t.Dir != "" {
			ranks[rank] = append(ranks[rank], t)
		}
	}
	for i := 0; r.Exploration != nil && i < len(r.Exploration.Plans); i++ {
		pool := r.Exploration.Plans[i].Pool
		if pool != "" && !seen[pool] {
			ranks[3] = append(ranks[3], result.Trial{Dir: pool, Verdict: result.Pass})
		}
		seen[pool] = true
	}
	return slices.Concat(ranks[:]...)
}

func pack(w waterfall) string {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer takes any write
	_ = json.NewEncoder(zipper).Encode(w)
	_ = zipper.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}
