//go:build e2e

package sync_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lxops/kubectl-lxops/test/harness"
)

func mirrorArgs(f *fixture, args ...string) []string {
	return append([]string{"--to-k8s", "--k8s-write-namespace", f.namespace}, args...)
}

// mirrorState returns sorted lines of each Service's name and external name.
func mirrorState(f *fixture) (lines []string) {
	f.Helper()
	list, err := f.core.Services(f.namespace).List(f.Context(), metav1.ListOptions{})
	f.must(err)
	for _, service := range list.Items {
		lines = append(lines, strings.TrimSpace(service.Name+" "+service.Spec.ExternalName))
	}
	slices.Sort(lines)
	return lines
}

func mirrorExpect(f *fixture, want ...string) {
	f.Helper()
	if got := mirrorState(f); !slices.Equal(got, want) {
		f.Fatalf("the namespace holds %q, want %q", got, want)
	}
}

func TestMirrorFollowsConsulWithoutALoop(t *testing.T) {
	f := newFixture(t)
	f.service("web", "10.0.0.1")
	f.register(`{"ID": "db-1", "Service": "DB"}`)
	f.register(`{"ID": "bad-1", "Service": "no_name"}`)

	f.sync(mirrorArgs(f, "--check")...).Exits(2)
	mirrorExpect(f, "web")
	harness.Contains(t, f.sync(mirrorArgs(f, "--yes")...).Exits(0).Stderr, "no_name", "both ways with the Services", "and the cluster's mirrors of it")
	mirrorExpect(f, "consul consul.service.consul", "db db.service.consul", "web")

	// Each side now holds what the other gave it, and gives none of it back.
	f.sync(mirrorArgs(f, "--check")...).Exits(0)
	f.expect("DB", "no_name", "web 10.0.0.1 passing")

	oneWay := f.sync(mirrorArgs(f, "--yes", "--to-consul=false", "--consul-domain", "one-way.test")...).Exits(0)
	harness.Contains(t, oneWay.Stderr, "Mirror Consul at ", "(2 to update) as Services on context", "The cluster's mirrors of Consul at ")
	mirrorExpect(f, "consul consul.service.one-way.test", "db db.service.one-way.test", "web")

	f.sync(mirrorArgs(f, "--yes", "--consul-domain", "dc.test")...).Exits(0)
	mirrorExpect(f, "consul consul.service.dc.test", "db db.service.dc.test", "web")

	f.deregister("db-1")
	f.sync(mirrorArgs(f, "--yes", "--max-deletes", "0")...).Exits(1)
	mirrorExpect(f, "consul consul.service.dc.test", "db db.service.dc.test", "web")
	f.sync(mirrorArgs(f, "--yes")...).Exits(0)
	mirrorExpect(f, "consul consul.service.consul", "web")
}

func TestMirrorChangesOnlyMirrors(t *testing.T) {
	f := newFixture(t)
	externalName := func(name, marks string) string {
		return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {name: %s, %s}\nspec: {type: ExternalName, externalName: own.test}\n", name, marks)
	}
	const label, annotation = `labels: {consul: "true"}`, `annotations: {consul.hashicorp.com/service-sync: "false"}`
	harness.Apply(t, f.namespace, externalName("db", label)+externalName("labelled", label)+
		externalName("annotated", annotation)+externalName("left-by-consul-k8s", label+", "+annotation))
	f.register(`{"ID": "db-1", "Service": "db"}`)

	harness.Contains(t, f.sync(mirrorArgs(f, "--yes", "--to-consul=false")...).Exits(0).Stderr, `"db" is not mirrored`)
	mirrorExpect(f, "annotated own.test", "consul consul.service.consul", "db own.test", "labelled own.test")
}

func TestMirrorDeletesNothingWhenTheTokenSeesNothing(t *testing.T) {
	f := newFixture(t)
	f.sync(mirrorArgs(f, "--yes", "--to-consul=false")...).Exits(0)

	locked := harness.StartConsul(t, `primary_datacenter = "dc1"`, `acl { enabled = true, default_policy = "deny" }`)
	result := locked.Options().Lxops(t, f.args(mirrorArgs(f, "--yes", "--to-consul=false")...)...).Exits(1)
	harness.Contains(t, result.Stderr, "token")
	mirrorExpect(f, "consul consul.service.consul")
}

func TestMirrorWatches(t *testing.T) {
	f := newFixture(t)
	watcher := f.start(mirrorArgs(f, "--watch", "--yes", "--k8s-service-prefix", "c-")...)
	holds := func(want ...string) {
		harness.Eventually(t, fmt.Sprintf("the namespace to hold %q", want), func() bool { return slices.Equal(mirrorState(f), want) })
	}
	holds("c-consul consul.service.consul")
	f.register(`{"ID": "db-1", "Service": "db"}`)
	holds("c-consul consul.service.consul", "c-db db.service.consul")
	f.deregister("db-1")
	holds("c-consul consul.service.consul")
	watcher.Signal(os.Interrupt)
	watcher.Wait()
}

func TestHelmValuesYieldToFlagsAndDoNotMirror(t *testing.T) {
	f := newFixture(t)
	f.service("web", "10.0.0.1")
	values := harness.File(t, "values.yaml", "syncCatalog:\n  toK8S: true\n  consulPrefix: eu-\n  addK8SNamespaceSuffix: true\n  k8sSourceNamespace: elsewhere\n")

	harness.Contains(t, f.sync("--yes", "--helm-values", values, "--k8s-write-namespace", f.namespace).Exits(0).Stderr, "values.yaml:2", "--to-k8s")
	f.expect("eu-web 10.0.0.1 passing")
	mirrorExpect(f, "web")
}
