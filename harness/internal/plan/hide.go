package plan

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/redact"
	"github.com/tardy/tardy/harness/scenario"
)

// StandIn replaces a secret in a saved plan, and in the variables of a result.
const StandIn = "left-out-by-tardy"

var (
	// freeText matches the paths of what a plan gives to its programs or compares with. The rest of it is names.
	freeText     = regexp.MustCompile(`\.(run|env|cel|log|merge|message)\b|^(setup\[\d+\]|.*\.apply)\.|\]\.set\.|^description`)
	nameInObject = regexp.MustCompile(`\.(apiVersion|kind|image|metadata\.(name|namespace))$|^setup\[\d+\]\.(chart|version|release|namespace|values)\b`)
	inChartSet   = regexp.MustCompile(`^(setup|steps|faults\[\d+\]\.do)\[\d+\]\.set\.`)
)

func isFreeText(path string) bool {
	return freeText.MatchString(path) && !nameInObject.MatchString(path)
}

// withoutSecrets returns the scenario as it may be saved. What came from a variable is ${name} again, what the scenario's
// file holds is a reference to that place, and anything else that is secret is a stand-in.
func (p *Plan) withoutSecrets() scenario.Scenario {
	h := hider{Plan: p.with(clone(p.Scenario)), leftOut: p.LeftOut(), source: sync.OnceValue(p.source), used: map[string]string{}}
	h.secrets = p.Secrets()
	h.keepReferredVariables()
	h.hideHolders()
	h.leaveOutNumbers(h.leftOut)
	saved := rewriteAt(h.Scenario, h.hideText)
	saved.References = h.references
	for _, name := range h.leftOut {
		h.used[name] = StandIn
	}
	if len(h.used) > 0 {
		saved.Vars = h.used
	}
	return saved
}

// hider takes the secrets out of a copy of a plan.
type hider struct {
	*Plan
	leftOut []string
	source  func() source
	// references and used are the references and the variables of the saved plan.
	references, used map[string]string
}

// keepReferredVariables is for a plan that was itself read from a saved one, whose variables are there for its references.
func (h *hider) keepReferredVariables() {
	if len(h.followed) > 0 || h.refersToHolders() {
		h.keepVariablesIn(fmt.Sprint(slices.Collect(maps.Values(h.Values))))
	}
}

// keepVariablesIn saves the harmless variables that may have gone into something which the plan refers to, since the
// file has only their defaults.
func (h *hider) keepVariablesIn(referred string) {
	for name, value := range h.Values {
		if strings.Contains(referred, value) && h.IsHarmless(name) {
			h.used[name] = value
		}
	}
}

func (h *hider) hideText(path, text string) string {
	earlier, wasFollowed := h.followed[text]
	if wasFollowed && isFreeText(path) {
		return numberedStandIn.ReplaceAllLiteralString(h.withVariables(path, earlier.Saved, h.leftOut), h.refer(earlier.Reference))
	}
	written := h.withVariables(path, text, h.leftOut)
	isWhollyHeld := inChartSet.MatchString(path) && written == text && !redact.IsTrivial(text) && h.isHeld(text)
	hasSecret := isWhollyHeld || h.secrets.Redact(written) != written
	if !isFreeText(path) || !hasSecret {
		return written
	}
	if h.isFile(text) || text == StandIn || text == base64.StdEncoding.EncodeToString([]byte(StandIn)) {
		return written
	}
	standIn := StandIn
	reference := h.source().referenceTo(text)
	if reference != "" {
		standIn = h.refer(reference)
		h.keepVariablesIn(text)
	}
	if isWhollyHeld {
		return standIn
	}
	return h.secrets.Replace(written, func(secret string) string {
		h.sighted(secret)
		return standIn
	})
}

// refer adds a reference to the saved plan, and returns the stand-in that leads to it.
func (h *hider) refer(reference string) string {
	if h.references == nil {
		h.references = map[string]string{}
	}
	standIn := fmt.Sprintf("%s-%d", StandIn, len(h.references)+1)
	h.references[standIn] = reference
	return standIn
}

// StandIns returns the paths of the values that were left out when the plan was saved, and that nothing brings back.
func (p *Plan) StandIns() []string {
	var paths []string
	for _, h := range p.holders() {
		if h.hasStandIn() && !strings.Contains(p.asWritten(h), "${") {
			paths = append(paths, h.path)
		}
	}
	rewriteAt(p.Scenario, func(path, text string) string {
		isListed := slices.ContainsFunc(paths, func(holder string) bool { return strings.HasPrefix(path, holder+".") })
		_, wasFollowed := p.followed[text]
		if strings.Contains(p.AsWritten(text), StandIn) && !isListed && !wasFollowed {
			paths = append(paths, path)
		}
		return text
	})
	slices.Sort(paths)
	return paths
}

func (p *Plan) asWritten(h holder) string { return fmt.Sprint(rewrite(h.fields, p.AsWritten)) }
