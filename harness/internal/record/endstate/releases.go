package endstate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Helm keeps a record of each revision of a release. A revision more only shows that there was trouble, so all the
// records of a release share a name, and only those count that say how the release stands.
var releaseRecord = regexp.MustCompile(`^(sh\.helm\.release\.v1\..*\.v)(\d+)$`)

// releaseName returns the name that a record shares with the other revisions, and any other name as it is.
func releaseName(name string) string {
	if !strings.HasPrefix(name, "sh.helm.") {
		return name
	}
	return releaseRecord.ReplaceAllString(name, "${1}*")
}

// readRelease returns the status of the last revision, and that of any earlier one which was left pending.
func readRelease(records []*object.Object) *field {
	revision := func(o *object.Object) int {
		number, _ := strconv.Atoi(o.GetLabels()["version"]) // Helm writes it
		return number
	}
	last := slices.MaxFunc(records, func(a, b *object.Object) int { return cmp.Compare(revision(a), revision(b)) })
	var all *field
	for _, record := range records {
		status := record.GetLabels()["status"]
		if record != last && !strings.HasPrefix(status, "pending") {
			continue
		}
		f := &field{Count: 1, Values: []string{strconv.Quote(status)}}
		for _, key := range []string{".status", ".labels", ".metadata"} {
			f = &field{Count: 1, Children: map[string]*field{key: f}}
		}
		all = merged(all, f)
	}
	return all
}
