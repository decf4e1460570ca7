//go:build e2e

package lxcfs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lxops/kubectl-lxops/internal/injection/profile"
	"github.com/lxops/kubectl-lxops/test/harness"
)

const (
	lxcfsImage = "lxops.invalid/lxcfs:e2e"
	fullFlags  = "--enable-cfs --enable-loadavg"
	// killDaemon leaves a dead mount, as a crash does. It runs on a node, or in the DaemonSet's pod.
	killDaemon = `kill -KILL "$(head -n 1 /run/lxcfs.pid)"`
)

// stopOwn ends the node's own LXCFS, if it runs, and takes away every mount.
func stopOwn(t *testing.T, node int) {
	t.Helper()
	harness.OnNode(t, node, `pid=$(head -n 1 /run/lxcfs.pid)
if grep -qsx lxcfs /proc/$pid/comm; then kill -KILL $pid; fi
while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.05; done
while grep -q ' /var/lib/lxcfs ' /proc/self/mountinfo; do umount -l /var/lib/lxcfs; done`)
}

func restartOwn(t *testing.T, node int, flags string) {
	t.Helper()
	stopOwn(t, node)
	harness.OnNode(t, node, `setsid lxcfs `+flags+` /var/lib/lxcfs >>/var/log/lxcfs.log 2>&1 </dev/null &
for i in $(seq 200); do test -f /var/lib/lxcfs/proc/uptime && exit; sleep 0.05; done; exit 1`)
}

// restoreLater leaves the node as the lab made it.
func restoreLater(t *testing.T, node int) {
	t.Cleanup(func() {
		stopOwn(t, node)
		harness.OnNode(t, node, "find /var/lib/lxcfs -mindepth 1 -type d -delete")
		restartOwn(t, node, fullFlags)
	})
}

// A victim is an injected pod with a limit of 96Mi.
type victim struct {
	*testing.T
	namespace, name string
}

func startVictim(t *testing.T, namespace string, node int) victim {
	t.Helper()
	v := victim{t, namespace, fmt.Sprint("app-", node)}
	var mounts, volumes string
	for _, file := range profile.Files() {
		mounts += fmt.Sprintf("{name: %s, mountPath: %s, readOnly: true},", file.Volume, file.Path)
		volumes += fmt.Sprintf("{name: %s, hostPath: {path: /var/lib/lxcfs%s, type: File}},", file.Volume, file.Path)
	}
	// The last mount is of LXCFS too, but is none of the eight.
	harness.Apply(t, namespace, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  nodeName: node-%d
  terminationGracePeriodSeconds: 0
  volumes: [%s]
  containers:
  - name: main
    image: busybox:1.37
    command: [sleep, "3600"]
    resources: {limits: {memory: 96Mi}}
    volumeMounts: [%s {name: lxcfs-proc-meminfo, mountPath: /tmp/meminfo}]
`, v.name, node, volumes, mounts))
	// The next test counts the node's dead mounts, so the container must not outlive this one.
	t.Cleanup(func() {
		harness.Kubectl(t, "delete", "pod", v.name, "-n", namespace, "--ignore-not-found")
		harness.Eventually(t, v.name+" to leave its node", func() bool {
			return harness.OnNode(t, node, "grep -ls ' /tmp/meminfo ' /proc/[0-9]*/mountinfo || true") == ""
		})
	})
	harness.Kubectl(t, "wait", "-n", namespace, "--for=condition=Ready", "--timeout=60s", "pod/"+v.name)
	return v
}

func (v victim) exec(script string) harness.Result {
	v.Helper()
	return harness.TryKubectl(v.T, "exec", "-n", v.namespace, v.name, "--", "sh", "-ec", script)
}

func (v victim) seesLimit() bool {
	// The CPU list is the last file to be repaired.
	return strings.Contains(v.exec("head -n 1 /sys/devices/system/cpu/online; head -n 1 /proc/meminfo").Stdout, " 98304 kB")
}

func (v victim) isBroken() {
	v.Helper()
	harness.Contains(v.T, v.exec("head -n 1 /proc/meminfo").Exits(1).Stderr, "not connected")
}

// isRepaired wants the same container, with each file readable through one private, read-only mount.
func (v victim) isRepaired() {
	v.Helper()
	harness.Eventually(v.T, v.name+" to see its limit again", v.seesLimit)
	table := v.exec("for f in $(awk '/fuse.lxcfs/ && $4 == $5 { print $5 }' /proc/self/mountinfo); do head -n 1 $f >/dev/null; done; grep fuse.lxcfs /proc/self/mountinfo").Exits(0).Stdout
	mounts := 0
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); fields[3] == fields[4] {
			if mounts++; !strings.HasPrefix(fields[5], "ro,") || fields[6] != "-" {
				v.Errorf("not read-only and private: %s", line)
			}
		}
	}
	if mounts != len(profile.Files()) {
		v.Errorf("%d mounts, want one for each file:\n%s", mounts, table)
	}
	harness.Contains(v.T, v.exec("head -n 1 /tmp/meminfo").Exits(1).Stderr, "not connected")
	if restarts := harness.Kubectl(v.T, "get", "pod", "-n", v.namespace, v.name, "-o=jsonpath={..restartCount}"); restarts != "0" {
		v.Errorf("the container restarted %s times", restarts)
	}
}

// lxcfs runs a command in a namespace. It returns all the output, with each run of spaces as one.
func lxcfs(t *testing.T, namespace string, status int, args ...string) string {
	t.Helper()
	result := harness.Lxops(t, append([]string{"lxcfs", "-n", namespace}, args...)...).Exits(status)
	t.Logf("lxcfs %s\n%s%s", strings.Join(args, " "), result.Stdout, result.Stderr)
	return strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
}

func readyNodes(t *testing.T) string {
	t.Helper()
	return harness.Kubectl(t, "get", "nodes", "-l", "lxops.io/lxcfs=ready", "-o=jsonpath={.items[*].metadata.name}")
}
