// Package presets holds the ready-made policies, for users who have none of their own.
package presets

import (
	"bytes"
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/lxops/kubectl-lxops/internal/suggest"
)

// Presets that other code singles out. The first two sweep every kind, and have no policy and no age.
const (
	ExpiredTTL   = "expired-ttl"
	JanitorTTL   = "janitor-ttl"
	DanglingHPAs = "dangling-hpas"
)

const day = 24 * time.Hour

//go:embed policies/*.tmpl
var policies embed.FS

var templates = sync.OnceValue(func() *template.Template {
	// Kyverno's variables use {{ }}, and JMESPath uses [[ ]].
	return template.Must(template.New("").Delims("<%", "%>").ParseFS(policies, "policies/*.tmpl"))
})

// A Preset is a ready-made policy.
type Preset struct {
	Name, Summary string
	// DefaultAge is how long an object stays unless the user says otherwise.
	DefaultAge time.Duration
	// Why says of one object why the preset takes it.
	Why string
}

// Sweeps reports whether each object states its own lifetime, so that the preset looks at every kind.
func (p Preset) Sweeps() bool { return p.Name == ExpiredTTL || p.Name == JanitorTTL }

// All returns the presets, in the order in which they are shown.
func All() []Preset {
	return []Preset{
		{"completed-pods", "Pods that succeeded, except those of a running Job", day, "it has run to its end"},
		{"failed-pods", "Pods that failed or were evicted, except those of a running Job", 7 * day, "it failed or was evicted"},
		{"finished-jobs", "Jobs that completed or failed, with their pods", 7 * day, "it has finished"},
		{"old-replicasets", "Empty ReplicaSets older than a Deployment's previous revision", 30 * day, "it is empty, and two later revisions exist"},
		{DanglingHPAs, "HorizontalPodAutoscalers whose Deployment, StatefulSet or ReplicaSet is gone", 7 * day, "its target is gone"},
		{ExpiredTTL, "Objects whose cleanup.kyverno.io/ttl label has run out", 0, "its TTL label has run out"},
		{JanitorTTL, "Objects whose janitor/ttl or janitor/expires annotation has run out", 0, "its kube-janitor annotation has run out"},
	}
}

// Find returns the preset of that name.
func Find(name string) (Preset, error) {
	var names []string
	for _, preset := range All() {
		if preset.Name == name {
			return preset, nil
		}
		names = append(names, preset.Name)
	}
	return Preset{}, fmt.Errorf("unknown preset %q%s; the presets are %s", name, suggest.Hint(name, names), strings.Join(names, ", "))
}

// YAML returns the preset as a ClusterCleanupPolicy that takes what is older than olderThan,
// where zero means any age. It returns nil for a preset that sweeps.
func (p Preset) YAML(olderThan time.Duration) []byte {
	policy := templates().Lookup(p.Name + ".tmpl")
	if policy == nil {
		return nil
	}
	var out bytes.Buffer
	if err := policy.Execute(&out, struct{ Name, Summary, Age string }{p.Name, p.Summary, GoDuration(olderThan)}); err != nil {
		panic(err) // The templates are compiled in, and the tests run each.
	}
	// A checkout on Windows may have changed the templates' line ends.
	return bytes.ReplaceAll(out.Bytes(), []byte("\r\n"), []byte("\n"))
}

// GoDuration writes an age as Kyverno reads one, which is without days.
func GoDuration(d time.Duration) string {
	if d%time.Hour == 0 {
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return d.String()
}
