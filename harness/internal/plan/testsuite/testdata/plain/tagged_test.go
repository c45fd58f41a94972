//go:build tagged

package plain

import "testing"

func TestOneTagged(t *testing.T) { t.Log("ran tagged") }
