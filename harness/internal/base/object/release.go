package object

import "strings"

// IsRelease reports whether the object is Helm's record of one revision of a release.
func IsRelease(id ID) bool { return strings.HasPrefix(id.Name, "sh.helm.release.v1.") }
