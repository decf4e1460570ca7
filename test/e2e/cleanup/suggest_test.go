//go:build e2e

package cleanup_test

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lxops/kubectl-lxops/pkg/cleanup"
	"github.com/lxops/kubectl-lxops/test/harness"
	"github.com/lxops/kubectl-lxops/test/proxy"
)

//go:embed testdata/leftovers.yaml
var leftovers string

func suggestions(t *testing.T, status int, args ...string) (report cleanup.Suggestions, findings map[string]string) {
	t.Helper()
	result := harness.Lxops(t, append([]string{"cleanup", "suggest", "--as-of=+8d", "-o=json"}, args...)...).Exits(status)
	if strings.Contains(result.Stdout+result.Stderr, "hunter2") {
		t.Errorf("a Secret's value is printed:\n%s", result.Stdout)
	}
	report, findings = harness.Decode[cleanup.Suggestions](t, result.Stdout), map[string]string{}
	for _, item := range report.Items {
		findings[item.Name] += item.Finding
	}
	return report, findings
}

func wantFindings(t *testing.T, want, got map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func unfinalize(t *testing.T, namespace, object string) {
	t.Cleanup(func() {
		harness.Kubectl(t, "patch", object, "-n", namespace, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	})
}

func TestSuggestFindsEveryLeftoverAndNoLookAlike(t *testing.T) {
	namespace := harness.Namespace(t)
	in := "-n=" + namespace
	harness.Apply(t, namespace, strings.ReplaceAll(leftovers, "CUSTOM", harness.CustomKind(t, "Widget")))
	harness.Kubectl(t, "delete", "configmap/left-stuck-terminating", in, "--wait=false")
	unfinalize(t, namespace, "configmap/left-stuck-terminating")
	harness.Kubectl(t, "run", "left-completed-pods", in, "--image=busybox:1.37", "--restart=Never", "--", "true")
	harness.Kubectl(t, "wait", "pod/left-completed-pods", in, "--for=jsonpath={.status.phase}=Succeeded")
	want := map[string]string{}
	for _, name := range strings.Fields(`unmounted-claim unreferenced-configmap unreferenced-secret service-without-backends dangling-hpa dangling-hpa-2 dangling-pdb
		dangling-binding dangling-binding-2 dangling-ingress expired-ttl janitor-ttl stuck-terminating idle-workload completed-pods`) {
		want["left-"+name] = strings.TrimSuffix(name, "-2")
	}

	observer := proxy.Start(t, harness.RESTConfig(t))
	suggestions(t, 2, in, "--check", "--kubeconfig", observer.Kubeconfig)
	for _, method := range []string{http.MethodDelete, http.MethodPatch, http.MethodPut, http.MethodPost} {
		if writes := observer.Requests(method, "/"); len(writes) > 0 {
			t.Errorf("it wrote: %v", writes)
		}
	}
	if lists := observer.Requests(http.MethodGet, "/resourcequotas"); len(lists) != 1 {
		t.Errorf("a kind with no object was not listed exactly once: %v", lists)
	}
	report, got := suggestions(t, 0, in)
	wantFindings(t, want, got)
	if first := report.Items[0]; first.Size != "5Gi" || len(report.Unchecked) > 0 {
		t.Errorf("the first is %+v, and unchecked are %v", first, report.Unchecked)
	}
	everywhere, _ := suggestions(t, 0, "-A")
	if diff := cmp.Diff(len(want), len(slices.DeleteFunc(everywhere.Items, func(item cleanup.Suggestion) bool { return item.Namespace != namespace }))); diff != "" {
		t.Errorf("with -A: %s", diff)
	}
	_, got = suggestions(t, 0, in, "-l=app=web")
	wantFindings(t, map[string]string{"left-unreferenced-configmap": "unreferenced-configmap"}, got)
	harness.Contains(t, harness.Lxops(t, "cleanup", "suggest", in, "--check").Exits(0).Stderr, "Found no leftover older than 7d", "give --older-than 0")

	t.Run("nothing that an unread kind might use is called unused", func(t *testing.T) {
		harness.Contains(t, harness.Lxops(t, "cleanup", "suggest", in, "--check", "--as=nobody").Exits(1).Stderr, "could not read ", "configmaps", "there may be leftovers")
		harness.Contains(t, harness.Lxops(t, "cleanup", "suggest", "-A", "--as=nobody").Exits(0).Stderr, "Without -A")
		for _, unread := range []string{"cronjobs", "widgets"} {
			refusing := proxy.Start(t, harness.RESTConfig(t), proxy.Rule{URL: "/" + unread, Fault: proxy.Answer(apierrors.NewForbidden(schema.GroupResource{Resource: unread}, "", errors.New("no")))})
			partial, got := suggestions(t, 0, in, "--kubeconfig", refusing.Kubeconfig)
			if len(partial.Unchecked) != 1 || !strings.HasPrefix(partial.Unchecked[0], unread) || got["left-dangling-ingress"] == "" {
				t.Errorf("without %s: %+v", unread, partial)
			}
			for name, finding := range got {
				if want[name] != finding || strings.HasPrefix(finding, "un") || finding == "dangling-pdb" {
					t.Errorf("without %s, %s is called %s", unread, name, finding)
				}
			}
		}
	})

	t.Run("the presets agree", func(t *testing.T) {
		wantStatuses(t, reportOf(t, harness.Lxops(t, "cleanup", "--preset=dangling-hpas,janitor-ttl", in, "--dry-run", "--as-of=+8d", "-o=json").Exits(0)),
			map[string]cleanup.Status{"left-dangling-hpa": cleanup.WouldDelete, "left-janitor-ttl": cleanup.WouldDelete})
	})

	t.Run("each next command removes its object", func(t *testing.T) {
		for _, item := range report.Items {
			safe := slices.Contains([]string{"dangling-hpa", "dangling-pdb", "expired-ttl", "janitor-ttl", "completed-pods"}, item.Finding)
			if safe != (item.Confidence == cleanup.Safe) || (item.Next == "") != (item.Finding == "stuck-terminating") {
				t.Errorf("got %+v", item)
			}
			if item.Next == "" {
				harness.Contains(t, item.Reason, "the finalizer example.com/drain waits for its controller")
				continue
			}
			done := reportOf(t, harness.Lxops(t, append(strings.Fields(item.Next)[2:], "--yes", "--wait", "-o=json")...).Exits(0))
			if wantStatuses(t, done, map[string]cleanup.Status{item.Name: cleanup.Deleted}); item.Kind == "Secret" && len(done.Unrestorable) > 0 {
				t.Errorf("the backup lacks %v", done.Unrestorable)
			}
		}
	})
}

func TestThePodOfAKeptJobIsNotCalledSafe(t *testing.T) {
	t.Parallel()
	namespace := harness.Namespace(t)
	harness.Apply(t, namespace, `{apiVersion: batch/v1, kind: Job, metadata: {name: audit, labels: {lxops.io/keep: "true"}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "busybox:1.37", command: ["true"]}]}}}}`)
	harness.Kubectl(t, "wait", "-n", namespace, "--for=condition=Complete", "job/audit")
	report, _ := suggestions(t, 0, "-n", namespace)
	if len(report.Items) != 1 || report.Items[0].Kind != "Pod" || report.Items[0].Confidence != cleanup.NeedsCheck {
		t.Fatalf("got %+v, want one pod to check", report.Items)
	}
	harness.Contains(t, report.Items[0].Reason, "its owner job/audit has lxops.io/keep=true")
}

func TestSuggestOnVolumesAndNamespaces(t *testing.T) {
	harness.NeedLab(t)
	mark := "case=" + harness.UniqueName("suggest")
	empty, stuck, holding := harness.Namespace(t, mark), harness.Namespace(t, mark), harness.Namespace(t, mark)
	harness.Namespace(t, mark, "app.kubernetes.io/managed-by=Helm")
	kept := harness.Namespace(t, mark, "lxops.io/keep=true")
	labels := "labels: {" + strings.Replace(mark, "=", ": ", 1) + "}"
	harness.Apply(t, kept, "{apiVersion: v1, kind: ConfigMap, metadata: {name: in-a-kept-namespace, "+labels+"}}")
	harness.Apply(t, holding, "{apiVersion: v1, kind: ConfigMap, metadata: {name: owner, "+labels+"}}")
	harness.Apply(t, holding, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: owned, labels: {lxops.io/keep: "true"}, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %q}]}}`,
		harness.Kubectl(t, "get", "configmap/owner", "-n", holding, "-o=jsonpath={.metadata.uid}")))
	harness.Apply(t, stuck, "{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/drain]}}")
	unfinalize(t, stuck, "configmap/held")
	harness.Kubectl(t, "delete", "namespace", stuck, "--wait=false")

	volume := func(name, annotations, claim string) string {
		name += "-" + empty
		harness.ApplyClusterWide(t, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s, %s, annotations: {%s}}, spec: {
  capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: spare, hostPath: {path: /tmp/none}, claimRef: %s}}`, name, labels, annotations, claim))
		return name
	}
	gone := "{namespace: " + holding + ", name: gone, uid: 00000000-0000-0000-0000-000000000000}"
	released := volume("released", "", gone)
	retained := volume("retained", "lxops.io/reclaim-policy: Delete", gone)
	volume("spare", "", "null")
	harness.Kubectl(t, "wait", "pv/"+released, "pv/"+retained, "--for=jsonpath={.status.phase}=Released")
	harness.Kubectl(t, "wait", "namespace/"+stuck, "--for=condition=NamespaceFinalizersRemaining")

	report, got := suggestions(t, 0, "-A", "-l", mark)
	wantFindings(t, map[string]string{released: "released-volume", empty: "empty-namespace", stuck: "stuck-terminating"}, got)
	harness.Contains(t, fmt.Sprint(report.Items), "20Gi", "its claim "+holding+"/gone is gone", "example.com/drain in 1 resource")

	o := harness.Contexts(t, harness.Context{Name: "eu west", Kubeconfig: harness.Kubeconfig(t)})
	table := o.Lxops(t, "cleanup", "suggest", "-A", "-l", mark, "--as-of=+8d", "--contexts=*").Exits(0)
	harness.Contains(t, table.Stdout, "CONTEXT", "kubectl lxops cleanup namespace/"+empty+" --context 'eu west'")
	harness.Contains(t, table.Stderr, "Found 3 leftovers", "with 20Gi of storage")
}
