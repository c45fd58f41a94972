// Package clue finds Kubernetes' errors in a line of a log, in the words of the server and of the common clients.
package clue

import (
	"regexp"
	"slices"
	"strings"
)

// Kind says what went wrong.
type Kind string

// The kinds of clue. The comment on each is its entry in docs/reference/explore.md.
const (
	// `because it is being terminated` suggests `lingers`.
	Terminating Kind = "terminating"
	// `"x" not found` suggests that the object is `late`, or a `stale` watch.
	Missing Kind = "not found"
	// `couldn't find key` suggests `incomplete`.
	MissingKey Kind = "missing key"
	// `forbidden: User ... cannot` suggests a late binding or role.
	Forbidden Kind = "forbidden"
	// `no matches for kind`, failed discovery and 503 suggest `unserved`.
	Unserved Kind = "unserved API"
	// `x509:` suggests a late `caBundle`, `rotate`, a stale mount or `rotateCA`.
	Certificate Kind = "bad certificate"
	// `failed calling webhook` suggests `webhookDown` or a stale mount.
	Webhook Kind = "failed webhook call"
	// `the object has been modified` suggests a 409, a stale watch or a lost reply.
	Conflict Kind = "conflict"
	// `already exists` suggests a lost reply, a stale watch, a kill after the write, or `lingers`.
	Exists Kind = "already exists"
	// Helm's `another operation is in progress` suggests a kill or a failure at a write of the release.
	Interrupted Kind = "interrupted release"
	// `leader election lost` suggests `pause`, `silent` or `outage`.
	LostLease Kind = "lost lease"
	// `no such host` suggests `dnsDown` or a late Service.
	DNS Kind = "failed lookup"
	// `connection refused` suggests `unreachable`, `outage` or a restart of the server.
	Connection Kind = "failed connection"
	// 429 suggests `reject` with that code.
	Throttled Kind = "too many requests"
	// `etcdserver:` suggests `reject` with 500.
	ServerError Kind = "server error"
	// `Unauthorized` suggests `rotateToken`.
	Unauthorized Kind = "unauthorized"
)

// Clue is one error. Resource and Name are in lower case, and empty unless the line says them.
type Clue struct {
	Kind Kind
	// Resource is a plural or a kind, without its group.
	Resource string
	// Name is that of an object, a webhook, a host or a user, or an API as GROUP/VERSION.
	Name string
}

// IsNamed reports whether it says what it is about.
func (c Clue) IsNamed() bool { return c.Resource+c.Name != "" }

type rule struct {
	kind Kind
	// phrase has to be in the line. It spares most lines the pattern, which is far slower.
	phrase string
	// pattern is nil if the phrase is enough.
	pattern *regexp.Regexp
}

var placeholders = strings.NewReplacer(
	"RESOURCE", `(?P<resource>[a-z][a-z0-9]*)(?:\.[a-z0-9.-]+)?`,
	"NAME", `(?P<name>[a-z0-9](?:[a-z0-9.:@_-]*[a-z0-9])?)`,
	"API", `(?P<name>[a-z0-9.-]+/v\d[a-z0-9]*)`,
	`"`, `["'“”]`,
)

// with returns a rule in whose pattern PHRASE stands for the phrase.
func with(kind Kind, phrase, pattern string) rule {
	return rule{kind, phrase, regexp.MustCompile(strings.ReplaceAll(placeholders.Replace(pattern), "PHRASE", regexp.QuoteMeta(phrase)))}
}

func phrases(kind Kind, all ...string) []rule {
	var rules []rule
	for _, phrase := range all {
		rules = append(rules, rule{kind: kind, phrase: phrase})
	}
	return rules
}

// rules has the more telling first, of the kinds and within each.
var rules = slices.Concat(
	[]rule{
		with(Terminating, "because it is being terminated", `(?P<resource>namespace) "?NAME"? PHRASE`),
		with(Terminating, "object is being deleted", `PHRASE: RESOURCE "NAME"`),
		with(Terminating, "definition is terminating", `custom ?resource ?PHRASE`),
		with(Missing, "not found", `RESOURCE "(?:[a-z0-9-]+/)?NAME" PHRASE`),
		with(Missing, "not found", `(?P<resource>secret|configmap|service|serviceaccount|namespace|pod|deployment)s? [a-z0-9-]+/NAME (?:was |is )?PHRASE`),
		with(Missing, "no api token found for", `PHRASE (?P<resource>service ?account) "NAME"`),
		with(MissingKey, "find key", `PHRASE \S+ in RESOURCE [a-z0-9-]+/NAME`),
		with(Forbidden, "cannot", `user "NAME" PHRASE [a-z]+ (?:resource ")?RESOURCE`),
		with(Unserved, "no matches for", `PHRASE (?:kind "|\S+, (?:kind|resource)=)RESOURCE`),
		with(Unserved, "no matches found for", `PHRASE \{.*"kind": "RESOURCE`),
		with(Unserved, "have a resource type", `PHRASE "RESOURCE`),
		with(Unserved, "complete list of server apis", `PHRASE: API`),
		with(Unserved, "get resource list for", `PHRASE API`),
		with(Unserved, "failed to discover some groups", `PHRASE\W+(?:groups\W+)?map\[API`),
		with(Unserved, "is not available", `apiversion "API" in \S+ PHRASE`),
		with(Unserved, "could not find the requested resource", `PHRASE(?: \([a-z]+ RESOURCE)?`),
		with(Unserved, "currently unable to handle the request", `PHRASE(?: \([a-z]+ RESOURCE)?`),
	},
	phrases(Missing, "no matching resources found"),
	phrases(MissingKey, "references non-existent secret key", "references non-existent config key"),
	phrases(Forbidden, "attempting to grant rbac permissions"),
	phrases(Unserved, "ensure crds are installed first", "(serviceunavailable)", "404 page not found"),
	phrases(Certificate, "x509: ", "tls: bad certificate", "certificate_verify_failed", "pkix path"),
	[]rule{
		with(Webhook, "failed calling", `PHRASE (?:admission )?webhook(?: "NAME")?`),
		with(Webhook, "conversion webhook for", `PHRASE \S+, kind=RESOURCE failed`),
		with(Conflict, "operation cannot be fulfilled on", `PHRASE RESOURCE "NAME"`),
		with(Exists, "already exists", `RESOURCE "NAME" PHRASE`),
		with(DNS, "lookup", `PHRASE NAME(?: on \S+)?: (?:no such host|server misbehaving|i/o timeout|read udp)`),
	},
	phrases(Conflict, "the object has been modified"),
	phrases(Interrupted, "(install/upgrade/rollback) is in progress", "has no deployed releases", "a name that is still in use"),
	phrases(LostLease, "leaderelection lost", "leader election lost", "failed to renew lease"),
	phrases(DNS, "unknownhostexception", "name or service not known", "failure in name resolution"),
	phrases(Connection, "connection refused", "was refused - did you", "connection reset by peer", "client connection lost",
		"tls handshake timeout", "i/o timeout", "no endpoints available for service", "no route to host"),
	phrases(Throttled, "too many requests", "(toomanyrequests)"),
	phrases(ServerError, "etcdserver: ", "an error on the server (", "unable to return a response in the time allotted"),
	phrases(Unauthorized, ": unauthorized", ":unauthorized", "(unauthorized)", `"unauthorized"`, "asked for the client to provide credentials"),
)

// bareStatus finds the status in an exception of the Python and Java clients, which often has nothing else.
var bareStatus = regexp.MustCompile(`(?:apiexception: \(?|responseerror: |\. message: )(\d{3}|not found|forbidden|conflict)\b`)

var statuses = map[string]Kind{
	"401": Unauthorized, "403": Forbidden, "forbidden": Forbidden, "404": Missing, "not found": Missing, "409": Conflict, "conflict": Conflict,
	"429": Throttled, "500": ServerError, "503": Unserved,
}

// mostOfAKind limits the clues of one line that lists many objects.
const mostOfAKind = 8

// In returns the clues in a line without escapes. Of each kind, only the first rule that finds any counts.
func In(line string) []Clue {
	line = strings.ToLower(line)
	var clues []Clue
	for _, r := range rules {
		if !strings.Contains(line, r.phrase) || slices.ContainsFunc(clues, func(c Clue) bool { return c.Kind == r.kind }) {
			continue
		}
		if r.pattern == nil {
			clues = append(clues, Clue{Kind: r.kind})
			continue
		}
		for _, match := range r.pattern.FindAllStringSubmatch(line, mostOfAKind) {
			c := Clue{r.kind, strings.ReplaceAll(r.part(match, "resource"), " ", ""), r.part(match, "name")}
			if !slices.Contains(clues, c) {
				clues = append(clues, c)
			}
		}
	}
	if len(clues) == 0 && (strings.Contains(line, "exception: ") || strings.Contains(line, "responseerror: ")) {
		status := bareStatus.FindStringSubmatch(line)
		if status != nil && statuses[status[1]] != "" {
			return []Clue{{Kind: statuses[status[1]]}}
		}
	}
	return clues
}

func (r rule) part(match []string, name string) string {
	i := r.pattern.SubexpIndex(name)
	if i < 0 {
		return ""
	}
	return strings.Clone(match[i])
}

// IsOf reports whether its resource is the one with that plural, which may be followed by a group.
func (c Clue) IsOf(resource string) bool {
	plural, _, _ := strings.Cut(resource, ".")
	return c.Resource != "" && slices.Contains([]string{c.Resource, c.Resource + "s", c.Resource + "es", strings.TrimSuffix(c.Resource, "y") + "ies"}, plural)
}
