package plain

import (
	"os"
	"testing"
)

// TestMain fails without a cluster, as that of an e2e suite does.
func TestMain(m *testing.M) {
	if os.Getenv("CLUSTER") == "" {
		os.Exit(3)
	}
	m.Run()
}

func TestOne(t *testing.T)     { t.Log("ran one with", os.Getenv("SETTING")) }
func TestOneMore(t *testing.T) { t.Log("ran one more") }
func TestOther(t *testing.T)   { t.Log("ran other") }
