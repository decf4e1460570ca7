//go:build e2e

package cleanup_test

import (
	"path/filepath"
	"testing"

	"filippo.io/age"

	"github.com/lxops/kubectl-lxops/test/harness"
)

func TestRestoreUndoesTheCleanupOfAnApplication(t *testing.T) {
	t.Parallel()
	ns, volume := pinnedClaim(t)
	harness.Kubectl(t, "patch", volume, "-p", `{"metadata":{"annotations":null},"spec":{"persistentVolumeReclaimPolicy":"Delete"}}`)
	harness.Kubectl(t, "patch", "serviceaccount/default", "-n", ns, "-p", `{"imagePullSecrets":[{"name":"token"}]}`)
	harness.Apply(t, ns, "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {WORD: swordfish}}\n"+deploymentOf("web",
		`volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], `+sleeper(`envFrom: [{secretRef: {name: token}}], volumeMounts: [{name: data, mountPath: /data}]`)))
	harness.Kubectl(t, "rollout", "status", "deployment/web", "-n", ns, "--timeout=90s")
	inPod := func(script string) string {
		return harness.Kubectl(t, "exec", "deployment/web", "-n", ns, "--", "sh", "-c", script)
	}
	inPod("echo orders > /data/table")

	key, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	state, backup := harness.Options{Env: []string{"XDG_STATE_HOME=" + t.TempDir()}}, filepath.Join(t.TempDir(), "backup.jsonl")
	state.Lxops(t, "cleanup", "namespace/"+ns, "--retain-volumes", "--encrypt-to", key.Recipient().String(), "--backup", backup, "--reason", "end of sprint", "--yes").Exits(0)
	harness.Kubectl(t, "wait", "--for=delete", "namespace/"+ns, "--timeout=90s")
	history := state.Lxops(t, "cleanup", "history").Exits(0).Stdout
	harness.Contains(t, history, backup, "end of sprint")

	state.Lxops(t, "cleanup", "restore", "--identity", harness.File(t, "key", key.String()), "--rebind-volumes", "--wait", "--yes").Exits(0)
	if got := inPod("echo $WORD $(cat /data/table)"); got != "swordfish orders" {
		t.Errorf("the application has %q", got)
	}
	wantField(t, ns, volume, policyAndMark, "Delete")
	wantField(t, ns, "serviceaccount/default", ".imagePullSecrets[*].name", "token")

	// The newest run now has no backup, and the older one must not stand in for it.
	state.Lxops(t, "cleanup", "secret/token", "-n", ns, "--no-backup", "--yes").Exits(0)
	harness.Contains(t, state.Lxops(t, "cleanup", "restore", "--yes").Exits(1).Stderr, "wrote no backup", "cleanup history")
}

func TestRestoreSaysWhyItCannotUndoTheCleanupOfASecret(t *testing.T) {
	t.Parallel()
	ns, state := harness.Namespace(t), harness.Options{Env: []string{"XDG_STATE_HOME=" + t.TempDir()}}
	harness.Kubectl(t, "create", "secret", "generic", "token", "-n", ns)
	state.Lxops(t, "cleanup", "secret/token", "-n", ns, "--yes").Exits(0)
	harness.Contains(t, state.Lxops(t, "cleanup", "restore").Exits(0).Stderr, "the backup is empty", "--backup-secrets", "0 restored")
}
