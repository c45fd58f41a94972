package session

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run/load"
)

func scheduled(t *testing.T, options Options) []job {
	t.Helper()
	files := fstest.MapFS{}
	for _, name := range []string{"a", "b", "-c"} {
		files[name+".yaml"] = &fstest.MapFile{Data: fmt.Appendf(nil,
			"apiVersion: tardy/v1\nkind: Scenario\nname: s%s\nvars: {build: fixed, password: none}\nsteps: [{run: 'echo ${build} ${password}'}]", name)}
	}
	t.Chdir(t.TempDir())
	err := os.CopyFS(".", files)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := load.All(Loading(options))
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := schedule(loaded, options)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func titles(jobs []job) (all []string) {
	for _, j := range jobs {
		all = append(all, fmt.Sprint(j.Name, " ", j.seed))
	}
	slices.Sort(all)
	return all
}

func TestShardsShareTheTrialsEvenlyWhateverTheOrderOfThePaths(t *testing.T) {
	var together []job
	for shard := 1; shard <= 3; shard++ {
		options := Options{Paths: []string{"a.yaml", "b.yaml"}, Seed: 7, Seeds: 3, Shard: fmt.Sprint(shard, "/3")}
		own := scheduled(t, options)
		slices.Reverse(options.Paths)
		if reversed := scheduled(t, options); len(own) != 2 || !slices.Equal(titles(own), titles(reversed)) {
			t.Errorf("shard %d has %q, and with the paths reversed %q", shard, titles(own), titles(reversed))
		}
		together = append(together, own...)
	}
	if want := []string{"sa 7", "sa 8", "sa 9", "sb 7", "sb 8", "sb 9"}; !slices.Equal(titles(together), want) {
		t.Errorf("got %q, want %q", titles(together), want)
	}
}

func TestTheLineThatRunsATrialAgain(t *testing.T) {
	t.Setenv("DB_PASSWORD", "correct horse")
	for want, options := range map[string]Options{
		"tardy run a.yaml --seed 3":                                   {Paths: []string{"a.yaml"}, Seeds: 5, Parallel: 2},
		"tardy run ./-c.yaml --seed 3 --strict --time-scale 2":        {Paths: []string{"./-c.yaml"}, Strict: true, TimeScale: 2},
		"tardy run a.yaml --seed 3 --set build=flawed":                {Paths: []string{"a.yaml"}, Set: map[string]string{"build": "flawed"}},
		`tardy run a.yaml --seed 3 --set password="${DB_PASSWORD:?}"`: {Paths: []string{"a.yaml"}, Set: map[string]string{"password": "correct horse"}},
		"tardy run a.yaml --seed 3 --set password=left-out-by-tardy":  {Paths: []string{"a.yaml"}, Set: map[string]string{"password": "battery staple"}},
	} {
		options.Seed = 3
		j := scheduled(t, options)[0]
		p, err := plan.Draw(j.Scenario, j.seed)
		if err != nil {
			t.Fatal(err)
		}
		if got := LinesFor(options).command(p, j.again(p)...); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
