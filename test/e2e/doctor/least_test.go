//go:build e2e

package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lxops/kubectl-lxops/test/harness"
)

// Each command runs as an account of its own, which has only what doctor --rbac printed for it.

func TestInject(t *testing.T) {
	t.Parallel()
	ns := harness.Namespace(t, privileged)
	harness.Apply(t, ns, workload)
	tenant := newAccount(t, ns)
	if objects := tenant.grant("inject"); strings.Contains(objects, "ClusterRole") || strings.Count(objects, "\nkind: Role\n") != 1 {
		t.Errorf("one namespace should take one Role:\n%s", objects)
	}
	harness.Contains(t, tenant.works("inject", 0), "would change")
	harness.Contains(t, tenant.lxops("inject --apply --yes").Exits(1).Stderr, "--skip-node-check", "kubectl lxops doctor")
	harness.Contains(t, tenant.works("inject --apply --yes --skip-node-check --wait", 0), "changed")
	harness.Contains(t, holding(t, ns, "uninject").works("uninject --apply --yes", 0), "changed")

	harness.NeedLab(t)
	check := "inject --apply --node-check-namespace " + harness.Namespace(t, privileged)
	harness.Contains(t, holding(t, ns, check).works(check+" --yes", 0), "Checked ", "changed")
}

func TestLookingAtLXCFS(t *testing.T) {
	t.Parallel()
	harness.NeedLab(t)
	ns := harness.Namespace(t, privileged)
	for command, want := range map[string]string{"status": "mounted", "verify": "node-1", "repair --image " + harness.Image(t): "needs repair"} {
		t.Run(strings.Fields(command)[0], func(t *testing.T) {
			t.Parallel()
			line := "lxcfs " + command + " -n " + ns
			harness.Contains(t, holding(t, ns, line).works(line+" node-1", 0, 2), want)
		})
	}
}

func TestInstallingLXCFS(t *testing.T) {
	t.Parallel()
	harness.NeedLab(t)
	ns := harness.Namespace(t, privileged)
	t.Cleanup(func() { harness.Lxops(t, "lxcfs", "uninstall", "--yes").Exits(0) })
	harness.Contains(t, harness.Lxops(t, "doctor", "lxcfs", "repair").Exits(2).Stdout, "blocked", "there is no image to run")
	harness.Lxops(t, "doctor", "lxcfs", "repair", "--image=example.invalid/lxops").Exits(0)
	// No node matches, so the other tests find each node's own LXCFS.
	out := holding(t, ns, "lxcfs install -n "+ns).works("lxcfs install --yes -l pool=none --image example.invalid/lxcfs -n "+ns, 0)
	harness.Contains(t, out, "daemonset/lxops-lxcfs", "created")
	harness.Lxops(t, "doctor", "lxcfs", "repair").Exits(0) // It can now borrow the DaemonSet's.
	harness.Contains(t, holding(t, ns, "lxcfs uninstall -n "+ns).works("lxcfs uninstall --yes", 0), "deleted")
}

func TestAdmission(t *testing.T) {
	t.Parallel()
	harness.NeedLab(t)
	ns := harness.Namespace(t)
	for kind, flags := range map[string]string{"policy": " --profile lxcfs,gameserver", "webhook": " --replicas 1 --image " + harness.Image(t)} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			if kind == "policy" {
				harness.NeedKubernetes(t, 34)
			}
			line := "admission " + kind + " -n " + ns
			t.Cleanup(func() { harness.Lxops(t, strings.Fields(line+" --delete --yes")...).Exits(0) })
			harness.Contains(t, holding(t, ns, line+" --apply").works(line+" --apply --yes"+flags, 0), "created")
			harness.Contains(t, holding(t, ns, line+" --delete").works(line+" --delete --yes", 0), "deleted")
		})
	}
}

func TestScan(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{"here": "--image=", "in a pod": "--image=" + harness.Image(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := harness.Namespace(t, privileged)
			line := "scan -n " + ns + " " + flags
			out := holding(t, ns, line).works(line, 0, 2)
			harness.Contains(t, out, "COMPLIANT", "platform")
			if strings.Contains(out, "configz was not read") {
				t.Errorf("the scan was degraded:\n%s", out)
			}
			harness.Contains(t, holding(t, ns, "scan results -n "+ns).works("scan results -n "+ns, 0, 2), "COMPLIANT")
		})
	}
}

func TestPruningAndDeletingScans(t *testing.T) {
	t.Parallel()
	ns := harness.Namespace(t, privileged)
	line := "scan -n " + ns + " --history-limit 1"
	pruner := holding(t, ns, line)
	for _, name := range []string{"older", "newer"} {
		pruner.works(line+" --rule 5.2.10 --name "+name, 0)
	}
	harness.Contains(t, holding(t, ns, "scan delete -n "+ns).works("scan delete newer --yes -n "+ns, 0), `Deleted scan "newer"`)
	if left := harness.Lxops(t, "scan", "list", "-n", ns, "-o", "name").Exits(0).Stdout; left != "" {
		t.Errorf("these scans are left: %s", left)
	}
}

func TestCleanupAndRestore(t *testing.T) {
	t.Parallel()
	ns := harness.Namespace(t)
	harness.Apply(t, ns, configMap("old", `cleanup.kyverno.io/ttl: "2020-01-01"`)+`---
{apiVersion: batch/v1, kind: Job, metadata: {name: done}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "busybox:1.37", command: ["true"]}]}}}}`)
	backup := filepath.Join(t.TempDir(), "backup")
	harness.Contains(t, holding(t, ns, "cleanup -n "+ns).works("cleanup --yes -n "+ns+" --backup "+backup, 0), "configmap/old", "deleted")
	harness.Contains(t, holding(t, ns, "cleanup restore").works("cleanup restore --yes "+backup, 0), "restored")
	harness.Kubectl(t, "get", "configmap", "old", "-n", ns)

	harness.Kubectl(t, "wait", "--for=condition=Complete", "--timeout=1m", "job/done", "-n", ns)
	const preset = "cleanup --preset completed-pods"
	harness.Contains(t, holding(t, ns, preset).works(preset+" --older-than 0 --yes", 0), "pod/done-", "deleted")
}

func TestCleanupOfACustomKind(t *testing.T) {
	t.Parallel()
	ns, apiVersion := harness.Namespace(t), harness.CustomKind(t, "Preview")
	harness.Apply(t, ns, "{apiVersion: "+apiVersion+", kind: Preview, metadata: {name: old}}")
	line := "cleanup -n " + ns + " -f " + harness.File(t, "policy.yaml",
		"{apiVersion: kyverno.io/v2, kind: CleanupPolicy, metadata: {name: p}, spec: {match: {any: [{resources: {kinds: ["+apiVersion+"/Preview]}}]}}}")
	harness.Contains(t, holding(t, ns, line).works(line+" --dry-run", 0), "preview/old", "could not be searched")
	if out := holding(t, ns, line+" --all-dependents").works(line+" --yes", 0); !strings.Contains(out, "1 deleted") || strings.Contains(out, "searched") {
		t.Errorf("with --all-dependents, every kind should be searched:\n%s", out)
	}
}

func TestSync(t *testing.T) {
	t.Parallel()
	ns, consul := harness.Namespace(t), harness.StartConsul(t)
	service := func(name string) {
		harness.Apply(t, ns, `{apiVersion: v1, kind: Service, metadata: {name: `+name+`}, spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}}`)
	}
	holder := func(line string) *account {
		a := newAccount(t, ns)
		a.setenv("CONSUL_HTTP_ADDR=" + consul.Addr)
		a.grant(line + " -n " + ns)
		a.lxops("doctor " + line + " -n " + ns).Exits(0)
		return a
	}
	registered := func(n int) func() bool { return func() bool { return len(consul.Instances("k8s-sync")) == n } }
	service("first")
	harness.Contains(t, holder("sync").works("sync --yes -n "+ns, 0), "registered")

	watcher := holder("sync --watch").options.Start(t, harness.Binary(t), "sync", "--watch", "--yes", "--leader-elect", "-n", ns)
	service("second")
	harness.Eventually(t, "the second Service", registered(2))
	service("third")
	harness.Eventually(t, "the watch to bring the third", registered(3))
	watcher.Signal(os.Interrupt)
	if watcher.Wait(); degraded.MatchString(watcher.Output()) {
		t.Errorf("the watcher lacks a right:\n%s", watcher.Output())
	}
	harness.Contains(t, holder("sync purge").works("sync purge --yes -n "+ns, 0), "deregistered")
}
