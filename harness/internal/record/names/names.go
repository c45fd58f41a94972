// Package names gives each string that differs between runs a name that does not. It goes by where the string came
// from, which Tardy sees when the string is assigned, and not by what it looks like.
package names

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagenames "k8s.io/apiserver/pkg/storage/names"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Table holds the strings of one trial. It is safe for concurrent use.
type Table struct {
	// madeUp holds the patterns of the objects that programs name at random.
	madeUp []object.ID

	mutex sync.RWMutex
	// stable holds the stable name of each string: a UID, an address, a whole name, or a word of a name.
	stable map[string]string
	// seen holds the words of all names so far. A word that was there before has not just been made up.
	seen map[string]bool
}

// New returns a table for a plan's madeUp.
func New(madeUp []string) *Table {
	t := &Table{stable: map[string]string{}, seen: map[string]bool{metav1.NamespaceDefault: true}}
	for _, pattern := range madeUp {
		id, _ := object.ParseName(pattern) // the plan has been validated
		t.madeUp = append(t.madeUp, id)
	}
	return t
}

var (
	word = regexp.MustCompile(`[0-9A-Za-z]+`)
	// piece splits a text into what may be in the table: a UID or an address as a whole, and otherwise words.
	piece = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b\d+\.\d+\.\d+\.\d+\b|[0-9A-Za-z]+`)
	stars = regexp.MustCompile(`\*([-._]\*)+`)
)

// shortestWord keeps a made-up word such as "7" from being replaced wherever it happens to stand.
const shortestWord = 4

// hashLabels hold the hash of the template that a controller made an object from, and names it by.
var hashLabels = []string{appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, "controller.kubernetes.io/hash"}

// Observe learns, from the creation of an object, which parts of its name are made up.
func (t *Table) Observe(e *trace.Event) {
	if e.Type != trace.Change || e.Verb != "create" {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, label := range hashLabels {
		hash := e.Labels[label][strings.LastIndex(e.Labels[label], "-")+1:]
		if len(hash) >= shortestWord {
			t.stable[hash] = "*"
		}
	}
	words := word.FindAllString(e.Object.Name, -1)
	if IsGenerated(e) && len(words) > 0 {
		last := words[len(words)-1]
		t.stable[last] = last[:max(0, len(last)-generatedLength)] + "*"
	}
	t.takeMadeUp(e.Object, words)
	for _, w := range append(words, word.FindAllString(e.Object.Namespace, -1)...) {
		t.seen[w] = true
	}
}

// generatedLength is how many characters the server adds to a generateName.
const generatedLength = 5

// IsGenerated reports whether the server made up the name of a new object. The pods of a StatefulSet have a generateName
// too, and names that their controller chose.
func IsGenerated(creation *trace.Event) bool {
	prefix := creation.GenerateName[:min(len(creation.GenerateName), storagenames.MaxGeneratedNameLength)]
	return prefix != "" && strings.HasPrefix(creation.Object.Name, prefix) && len(creation.Object.Name) == len(prefix)+generatedLength
}

func (t *Table) takeMadeUp(id object.ID, words []string) {
	i := slices.IndexFunc(t.madeUp, func(pattern object.ID) bool { return pattern.Covers(id) })
	if i < 0 {
		return
	}
	pattern := t.madeUp[i].Name
	t.stable[id.Name] = pattern
	for _, w := range words {
		if len(w) >= shortestWord && !t.seen[w] && t.stable[w] == "" && !strings.Contains(pattern, w) {
			t.stable[w] = "*"
		}
	}
}

// Assigned learns the UID, the addresses and the ports that the cluster has given an object.
func (t *Table) Assigned(id object.ID, o *object.Object) {
	of := t.ID(id).String()
	t.Add(string(o.GetUID()), "the uid of "+of)
	switch id.Resource {
	case object.Pods.Key():
		// A pod that shares its node's address has not been given one.
		if object.Text(o, "status", "podIP") != object.Text(o, "status", "hostIP") {
			t.addAddress(object.Text(o, "status", "podIP"), of)
		}
	case object.Services.Key():
		service := object.As[corev1.Service](o)
		t.addAddress(service.Spec.ClusterIP, of)
		for _, port := range service.Spec.Ports {
			if port.NodePort != 0 {
				t.Add(fmt.Sprint(port.NodePort), "a node port of "+of)
			}
		}
	}
}

func (t *Table) addAddress(address, of string) {
	_, err := netip.ParseAddr(address)
	if err == nil {
		t.Add(address, "the address of "+of)
	}
}

// Add says where a UID, an address or a port came from.
func (t *Table) Add(text, origin string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if text != "" {
		t.stable[text] = "<" + origin + ">"
	}
}

// Text returns the text with a stable name in the place of each string that differs between runs. The made-up part of a
// name becomes *, so all the pods of one Deployment share a name.
func (t *Table) Text(text string) string {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	if len(t.stable) == 0 {
		return text
	}
	whole, isKnown := t.stable[text]
	if isKnown {
		return whole
	}
	replaced := piece.ReplaceAllStringFunc(text, func(found string) string { return cmp.Or(t.stable[found], found) })
	if replaced == text {
		return text
	}
	return stars.ReplaceAllString(replaced, "*")
}

var origin = regexp.MustCompile(`<[^<>]*>`)

// ID returns an object's stable name. With a * in it, that is a pattern by which a plan can aim at the object.
func (t *Table) ID(id object.ID) object.ID {
	i := slices.IndexFunc(t.madeUp, func(pattern object.ID) bool { return id.Name != "" && pattern.Covers(id) })
	if i >= 0 {
		id.Name = t.madeUp[i].Name
	}
	id.Namespace = t.Text(id.Namespace)
	id.Name = t.Text(id.Name)
	if strings.Contains(id.Name, "<") {
		id.Name = stars.ReplaceAllString(origin.ReplaceAllString(id.Name, "*"), "*")
	}
	return id
}
