//go:build e2e

package cleanup_test

import (
	"testing"

	"github.com/lxops/kubectl-lxops/pkg/cleanup"
	"github.com/lxops/kubectl-lxops/test/harness"
)

func TestOlderThanReplacesAPresetsAge(t *testing.T) {
	t.Parallel()
	ns := harness.Namespace(t)
	// A Job that needs no completion finishes at once, without a pod.
	harness.Apply(t, ns, `{apiVersion: batch/v1, kind: Job, metadata: {name: done, labels: {stale: "yes"}},
  spec: {completions: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: unused}]}}}}`)
	harness.Kubectl(t, "wait", "-n", ns, "--for=condition=Complete", "job/done")
	harness.Contains(t, harness.Lxops(t, "cleanup", "-n", ns, "--preset=finished-jobs", "--check").Exits(0).Stderr, "the minimum age is 7d for finished-jobs")
	harness.Contains(t, harness.Lxops(t, "cleanup", "--preset=finished-jobs", "--check").Exits(0).Stderr, `presets cover only the namespace "default"`)
	harness.Eventually(t, "the second in which it finished to pass", func() bool {
		return harness.Lxops(t, "cleanup", "-n", ns, "--preset=finished-jobs", "--older-than=0", "--check").Status == 2
	})

	report := reportOf(t, harness.Lxops(t, "cleanup", "-n", ns, "--preset=finished-jobs", "--older-than=0", "--yes", "-o", "json").Exits(0))
	wantStatuses(t, report, map[string]cleanup.Status{"done": cleanup.Deleted})
	wantLeft(t, ns, "jobs", "")
}
