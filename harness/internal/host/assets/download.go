package assets

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const stallLimit = 30 * time.Second

var officialRelease = source{
	name: "the official release",
	unusable: func(wanted order) string {
		if wanted.hasServers() && runtime.GOOS != "linux" && os.Getenv("TARDY_RELEASE_URL") == "" {
			return "Kubernetes publishes servers for Linux only"
		}
		return ""
	},
	install: download,
}

// A download is tried this often, since the next source takes many minutes.
const tries = 4

func download(ctx context.Context, wanted order, bin, _ string, detail func(string)) error {
	base := strings.TrimSuffix(cmp.Or(os.Getenv("TARDY_RELEASE_URL"), "https://dl.k8s.io/release"), "/")
	for _, binary := range wanted.binaries {
		url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", base, wanted.version, runtime.GOOS, runtime.GOARCH, binary)
		_, err := backoff.Retry(ctx, func() (struct{}, error) {
			return struct{}{}, downloadOne(ctx, url, filepath.Join(bin, binary), func(far string) { detail(binary + " " + far) })
		}, backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
		if err != nil {
			return err
		}
	}
	return nil
}

func downloadOne(ctx context.Context, url, path string, detail func(string)) error {
	var published bytes.Buffer
	err := fetch(ctx, url+".sha256", func(string) {}, func(body io.Reader) error {
		_, err := published.ReadFrom(io.LimitReader(body, 1024))
		return err
	})
	if err != nil {
		return err
	}
	digest := sha256.New()
	err = fetch(ctx, url, detail, func(body io.Reader) error { return writeBinary(path, io.TeeReader(body, digest)) })
	if err != nil {
		return err
	}
	want, _, _ := strings.Cut(strings.TrimSpace(published.String()), " ")
	got := hex.EncodeToString(digest.Sum(nil))
	if got != want {
		return backoff.Permanent(fmt.Errorf("the checksum of %s is %s, not the published %.64q", url, got, want))
	}
	return nil
}

func fetch(ctx context.Context, url string, detail func(string), consume func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallLimit, func() { cancel(errors.New("nothing arrived for " + stallLimit.String())) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // it is, by the defer below
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return backoff.Permanent(fmt.Errorf("%s answered %s", url, response.Status))
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	var received int
	err = consume(io.TeeReader(response.Body, meter(func(n int) {
		stalled.Reset(stallLimit)
		received += n
		if received>>20 != (received-n)>>20 {
			detail(fmt.Sprintf("%d of %d MiB", received>>20, max(response.ContentLength, int64(received))>>20))
		}
	})))
	if err != nil {
		return fmt.Errorf("downloading %s: %w", url, err)
	}
	return nil
}

type meter func(int)

func (m meter) Write(data []byte) (int, error) {
	m(len(data))
	return len(data), nil
}
