package redact_test

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tardy/tardy/harness/internal/base/redact"
)

func TestRedact(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add([]byte(`pa"ss<wörd>1`), []byte("first-line-x\nsecond-line-y\n"), []byte("postgres"), []byte("short"), []byte("not found"))
	secrets.Exempt("postgres-ca")
	for text, want := range map[string]string{
		`is pa"ss<wörd>1.`:                   "is [redacted].",
		`{"p":"pa\"ss\u003cwörd\u003e1"}`:    `{"p":"[redacted]"}`,
		`{"p": "pa\"ss<w\u00f6rd>1"}`:        `{"p": "[redacted]"}`,
		`"{\"p\":\"pa\\\"ss<wörd>1\"}"`:      `"{\"p\":\"[redacted]\"}"`,
		"cGEic3M8d8O2cmQ+MQ==":               "[redacted]",
		"second-line-y":                      "[redacted]",
		`"first-lin...`:                      `"[redacted]...`,
		"password=postgres":                  "password=[redacted]",
		`configmaps "postgres-ca" not found`: `configmaps "postgres-ca" not found`,
		"short":                              "short",
	} {
		got := secrets.Redact(text)
		if got != want {
			t.Errorf("%s gives %s; want %s", text, got, want)
		}
	}
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestPartsOfAValue(t *testing.T) {
	for _, c := range []struct{ value, hidden, kept string }{
		{"user=app\nexport DB_PASS='open sesame'\nmode=production\nport=54321000", "open sesame", "app production 54321000"},
		{"[db]\npassword = butterfly\nhost = db.shop.svc.cluster.local", "butterfly", "db.shop.svc.cluster.local"},
		{"Server=localhost;Login=Xk29dLq0;Timeout=1h30m10s", "Xk29dLq0", "localhost 1h30m10s"},
		{"db:\n  logins: [Xk29dLq0]\n  ca: /etc/ssl/ca.crt\n  secretName: database", "Xk29dLq0", "/etc/ssl/ca.crt database"},
		{`{"password":"a\u0026b\"c-1234","server":"https://vault.example.com:8200/v1"}`, `a&b"c-1234`, "https://vault.example.com:8200/v1"},
		{`{"auths":{"registry.example.com":{"auth":"` + encoded("ci:Xk29dLq0") + `"}}}`, "Xk29dLq0", "registry.example.com"},
		{"postgres://inventory:p%2Fss%40word@db-primary:5432/inventory?sslmode=disabled", "p/ss@word", "inventory db-primary:5432 disabled"},
		{"inventory:butterfly@tcp(db:3306)/shop", "butterfly", "inventory"},
		{"https://hooks.example.com/services/T0Xk29dLq0", "T0Xk29dLq0", "hooks.example.com services"},
		{"https://example.com/?token=butterfly&format=markdown", "butterfly", "markdown"},
		{"config: |\n  token=butterfly\n  level=Information", "butterfly", "Information"},
		{"p/ss@word", "p%2Fss%40word", "word"},
	} {
		var secrets redact.Secrets
		secrets.Add([]byte(c.value))
		got := secrets.Redact("<" + c.hidden + "> " + c.kept)
		if got != "<[redacted]> "+c.kept {
			t.Errorf("with %q in a Secret, a line becomes %q", c.value, got)
		}
	}
}

func TestOverlappingSecretsLeaveNothingBetweenThem(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add([]byte("first-shared"), []byte("shared-second"))
	got := secrets.Redact("a first-shared-second b")
	if got != "a [redacted] b" {
		t.Errorf("got %q", got)
	}
}

func TestAValueThatComesInPieces(t *testing.T) {
	keystore := make([]byte, 30_010)
	_, _ = rand.NewChaCha8([32]byte{}).Read(keystore)
	for _, value := range [][]byte{keystore, make([]byte, 30_010)} {
		var secrets redact.Secrets
		secrets.Add(value)
		for _, width := range []int{76, 16 << 10} {
			for piece := range slices.Chunk([]byte(encoded(string(value))), width) {
				got := secrets.Redact(string(piece))
				if strings.ReplaceAll(got, redact.Mask, "") != "" {
					t.Fatalf("a piece of %d bytes becomes %.100q", len(piece), got)
				}
			}
		}
	}
	var secrets redact.Secrets
	const phrase = "the certificate could not be renewed in time, again"
	secrets.Add([]byte("alert when " + phrase))
	if secrets.Redact(phrase) != phrase {
		t.Error("a piece of a line that is never cut was hidden")
	}
}

func TestSettings(t *testing.T) {
	var secrets redact.Secrets
	for name, value := range map[string]string{"API_KEY": "butterfly", "ACCOUNT": "Xk29dLq0", "STAGE": "production", "PROXY": "http://me:hunter22@proxy:3128"} {
		secrets.AddSetting(name, value)
	}
	got := secrets.Redact("butterfly Xk29dLq0 production http://me:hunter22@proxy:3128")
	if got != "[redacted] [redacted] production http://me:[redacted]@proxy:3128" {
		t.Errorf("got %q", got)
	}
}

func TestHolds(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add([]byte("user=admin\nhost=10.0.0.3"), []byte(encoded("ci:xyzzy")), []byte("7"))
	for value, want := range map[string]bool{"admin": true, "xyzzy": true, "7": true, "admi": false, "3": false, "flawed": false, "": false} {
		if secrets.Holds(value) != want {
			t.Errorf("Holds(%q) is not %v", value, want)
		}
	}
}

func TestNamesAndValuesByTheirLooks(t *testing.T) {
	for _, c := range []struct {
		test    func(string) bool
		yes, no string
	}{
		{redact.IsCredential, "pw PGPASSWORD db.password apiKey AWS_SECRET_ACCESS_KEY githubToken pin2", "build keep author passes secretName TOKEN_FILE tokenTTL"},
		{redact.IsPlain, "3 -0.5 true 1.34.3 v1.35.0-rc.1 1h30m 128Mi flawed production", "hunter2 Flawed correct-horse supersecret password 1234567890123456 v1-Xk29dLq0"},
	} {
		for _, word := range strings.Fields(c.yes + " " + c.no) {
			if c.test(word) != slices.Contains(strings.Fields(c.yes), word) {
				t.Errorf("%s gives %v", word, c.test(word))
			}
		}
	}
}

func TestCopyFolder(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "nodes")
	err := os.CopyFS(from, fstest.MapFS{"node/pods/app.log": {Data: []byte("up\nlogin with correct-horse")}})
	if err != nil {
		t.Fatal(err)
	}
	var secrets redact.Secrets
	secrets.Add([]byte("correct-horse"))
	err = secrets.CopyFolder(to, from)
	got, _ := os.ReadFile(filepath.Join(to, "node", "pods", "app.log"))
	if err != nil || string(got) != "up\nlogin with [redacted]" {
		t.Errorf("got %q, %v", got, err)
	}
}
