version: "2"
run:
  build-tags: [kind]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    # A stage imports only those before it, and never one across the bar:
    # base < scenario < host < plan < record < (cluster < trial | judge < report) < run < session < explore < suite < harness
    depguard:
      rules:
        base:
          files: ["**/harness/internal/base/**", "!$test"]
          list-mode: lax
          deny: &later [{pkg: github.com/tardy/tardy/harness, desc: it is a later stage}]
          allow: [&base github.com/tardy/tardy/harness/internal/base]
        scenario:
          files: ["**/harness/scenario/*.go", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, &scenario github.com/tardy/tardy/harness/scenario]
        host:
          files: ["**/harness/internal/host/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, &host github.com/tardy/tardy/harness/internal/host]
        plan:
          files: ["**/harness/internal/plan/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, &plan github.com/tardy/tardy/harness/internal/plan]
        record:
          files: ["**/harness/internal/record/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, &record github.com/tardy/tardy/harness/internal/record]
        cluster:
          files: ["**/harness/internal/cluster/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, &cluster github.com/tardy/tardy/harness/internal/cluster]
        trial:
          files: ["**/harness/internal/trial/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, *cluster, &trial github.com/tardy/tardy/harness/internal/trial]
        judge:
          files: ["**/harness/internal/judge/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, &judge github.com/tardy/tardy/harness/internal/judge]
        report:
          files: ["**/harness/internal/report/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, *judge, &report github.com/tardy/tardy/harness/internal/report]
        run:
          files: ["**/harness/internal/run/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, *cluster, *trial, *judge, *report, &run github.com/tardy/tardy/harness/internal/run]
        session:
          files: ["**/harness/internal/session/**", "**/harness/internal/machine/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, *cluster, *trial, *judge, *report, *run, &session github.com/tardy/tardy/harness/internal/session]
        explore:
          files: ["**/harness/internal/explore/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [*base, *scenario, *host, *plan, *record, *cluster, *trial, *judge, *report, *run, *session, &explore github.com/tardy/tardy/harness/internal/explore]
        suite:
          files: ["**/harness/internal/suite/**", "!$test"]
          list-mode: lax
          deny: *later
          allow: [github.com/tardy/tardy/harness/internal, github.com/tardy/tardy/harness/scenario]
    revive:
      rules:
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
