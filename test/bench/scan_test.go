//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lxops/kubectl-lxops/pkg/scan"
	"github.com/lxops/kubectl-lxops/test/harness"
	"github.com/lxops/kubectl-lxops/test/proxy"
)

const scanNamespace = "bench"

func BenchmarkScanNodes(b *testing.B) {
	const nodes = 2
	labWithNodes(b, nodes)
	createScanNamespace(b)
	pods := harness.CoreClient(b).Pods(scanNamespace)
	emptyPods := func(volumes []corev1.Volume, mounts []corev1.VolumeMount) func() sample {
		return func() sample {
			return timed(func() {
				harness.InParallel(b, nodes, func(i int) error {
					name, err := runPod(b.Context(), pods, corev1.PodSpec{
						NodeName: fmt.Sprintf("node-%d", i+1), RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), Volumes: volumes,
						Containers: []corev1.Container{{Name: "bare", Image: scan.DefaultCollectorImage, Command: []string{"true"}, VolumeMounts: mounts}},
					})
					if err != nil {
						return err
					}
					return pods.Delete(b.Context(), name, *metav1.NewDeleteOptions(0))
				})
			})
		}
	}
	host := []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}}
	medians := race(b,
		contender{"lxops scan", acrossASecond(func() sample { return scanNodes(b, nodes, "--type=node") })},
		contender{"one bare pod on each node", acrossASecond(emptyPods(nil, nil))},
		contender{"the same with the node's files", acrossASecond(emptyPods(host, []corev1.VolumeMount{{Name: "host", MountPath: "/host", ReadOnly: true}}))})
	record(b, "time, against one bare pod on each node", medians[0].seconds/medians[1].seconds, times, atMost(1.5))
	record(b, "time, against one that mounts the node's files", medians[0].seconds/medians[2].seconds, times, target{})
}

// acrossASecond gives the mean of one run in each quarter of a second. A kubelet looks at its containers
// once a second, so a single run says more about when it began than about what it did.
func acrossASecond(run func() sample) func() sample {
	const (
		runs     = 4
		part     = time.Second / runs
		teardown = 2 * time.Second
	)
	return func() (mean sample) {
		for offset := time.Duration(0); offset < time.Second; offset += part {
			time.Sleep(teardown + offset + rand.N(part))
			mean.seconds += run().seconds / runs
		}
		return mean
	}
}

func BenchmarkScanScale(b *testing.B) {
	var answers kubeletAnswers
	// A benchmark of its own, so that its lab is down before the next one starts.
	if !b.Run("a real node's answers", func(b *testing.B) { answers = recordKubelet(b) }) {
		return
	}
	few, concurrency := scaled(100), scaled(scan.DefaultConcurrency)
	bareLab(b)
	createScanNamespace(b)
	kubelets := simulateKubelets(b, 10*few, answers)

	scanning := func(nodes int) contender {
		return contender{fmt.Sprintf("scan %d nodes", nodes), func() sample {
			before := kubelets.logsServed.Load()
			cost := scanNodes(b, nodes, "--node-selector=number<"+strconv.Itoa(nodes), "--concurrency="+strconv.Itoa(concurrency))
			if served := kubelets.logsServed.Load() - before; served != int64(nodes) {
				b.Fatalf("%d logs were read for %d nodes", served, nodes)
			}
			return cost
		}}
	}
	medians := race(b, scanning(few), scanning(10*few))
	small, large := medians[0], medians[1]
	record(b, "time for the larger cluster", large.seconds, secs, atMost(30))
	record(b, "peak memory", large.peakMiB, mib, atMost(200))
	record(b, "time, with ten times the nodes", large.seconds/small.seconds, times, atMost(11))
	record(b, "most pods at one time, against --concurrency", float64(kubelets.mostPods.Load())/float64(concurrency), times, atMost(1))
}

func BenchmarkScanPlatform(b *testing.B) {
	few := scaled(5_000)
	bareLab(b)
	createScanNamespace(b)
	harness.Kubectl(b, "create", "serviceaccount", "default", "-n", "default")

	scanning := func(pods int, args ...string) contender {
		return contender{fmt.Sprintf("scan a platform of %d pods", pods), func() sample {
			cost, report := runScan(b, append([]string{"--type=platform"}, args...)...)
			if last := workloadOf(pods - 1); !slices.ContainsFunc(report.Checks, func(c scan.Check) bool { return strings.HasSuffix(c.Object, last) }) {
				b.Fatalf("the report has no finding on %s", last)
			}
			return cost
		}}
	}
	createWorkloadPods(b, 0, few)
	small := race(b, scanning(few))[0]
	createWorkloadPods(b, few, 10*few)
	large := race(b, scanning(10*few))[0]

	observer := proxy.Start(b, harness.RESTConfig(b))
	scanning(10*few, "--kubeconfig="+observer.Kubeconfig).run()
	pages := observer.Requests(http.MethodGet, "/api/v1/pods")
	if len(pages) == 0 || slices.ContainsFunc(pages, func(r proxy.Request) bool { return !strings.Contains(r.URL, "limit=") }) {
		b.Fatalf("pods were not read in pages: %v", pages)
	}
	record(b, "time for the larger cluster", large.seconds, secs, target{})
	record(b, "peak memory", large.peakMiB, mib, target{})
	record(b, "time per pod, with ten times the pods", large.seconds/10/small.seconds, times, atMost(1.25))
	record(b, "memory, with ten times the pods", large.peakMiB/small.peakMiB, times, target{})
}

// createScanNamespace also makes the account that a bare lab has no controller for.
func createScanNamespace(b *testing.B) {
	harness.Kubectl(b, "create", "namespace", scanNamespace)
	harness.TryKubectl(b, "create", "serviceaccount", "default", "-n", scanNamespace)
}

// runScan measures one scan, which must find failures and no error, and then deletes what it stored.
func runScan(b *testing.B, args ...string) (sample, scan.Report) {
	b.Helper()
	cost, result := command(b, harness.Binary(b), append([]string{"scan", "-n", scanNamespace, "-o=json"}, args...)...)
	report := harness.Decode[scan.Report](b, result.Exits(2).Stdout)
	stored := metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=lxops"}
	must(b, harness.CoreClient(b).ConfigMaps(scanNamespace).DeleteCollection(b.Context(), metav1.DeleteOptions{}, stored))
	return cost, report
}

func scanNodes(b *testing.B, nodes int, args ...string) sample {
	b.Helper()
	cost, report := runScan(b, args...)
	if report.Coverage.Scanned != nodes {
		b.Fatalf("coverage is %+v, want %d nodes scanned", report.Coverage, nodes)
	}
	for _, t := range report.Targets {
		if slices.ContainsFunc(t.Warnings, func(w string) bool { return strings.Contains(w, "configz was not read") }) {
			b.Fatalf("%s: %q", t.Name, t.Warnings)
		}
	}
	return cost
}

func workloadOf(pod int) string { return fmt.Sprintf("app%d", pod/100) }

func createWorkloadPods(b *testing.B, from, to int) {
	pods := harness.CoreClient(b).Pods("default")
	harness.InParallel(b, to-from, func(i int) error {
		workload := workloadOf(from + i)
		_, err := pods.Create(b.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprintf("%s-%d", workload, from+i), Labels: map[string]string{"app": workload},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: workload, UID: types.UID(workload), Controller: new(true)}},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.invalid/app:1", SecurityContext: &corev1.SecurityContext{Privileged: new(true)}}}},
		}, metav1.CreateOptions{})
		return err
	})
}

func BenchmarkScanManifests(b *testing.B) {
	noLab(b)
	n, lxops := scaled(5_000), harness.Binary(b)
	file := deploymentsFile(b, n)
	medians := race(b,
		contender{fmt.Sprintf("lxops scan -f, %d", n), func() sample {
			cost, result := command(b, lxops, "scan", "-f", file, "-o", "json")
			if got := strings.Count(result.Exits(2).Stdout, `"rule": "no-root-containers"`); got != n {
				b.Fatalf("%d of %d workloads were judged", got, n)
			}
			return cost
		}},
		printing(b, fmt.Sprintf("lxops inject -f, %d", n), n, "path: /var/lib/lxcfs/proc/meminfo", lxops, "inject", "-f", file))
	record(b, "time, against inject -f", medians[0].seconds/medians[1].seconds, times, atMost(2))
	record(b, "peak memory", medians[0].peakMiB, mib, target{})
}
