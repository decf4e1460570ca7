package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lxops/kubectl-lxops/internal/admission/policy"
	"github.com/lxops/kubectl-lxops/internal/interrupt"
	"github.com/lxops/kubectl-lxops/internal/kube/nodepod"
	"github.com/lxops/kubectl-lxops/internal/lxcfs"
	"github.com/lxops/kubectl-lxops/pkg/catalog"
)

const consulTimeout = 10 * time.Second

// A check returns problems, and adds the rights that only this cluster's state calls for.
type check func(*examiner, context.Context, needs) ([]Problem, error)

func (e *examiner) workloadSecurity(ctx context.Context, _ needs) ([]Problem, error) {
	if e.AllNamespaces {
		return nil, nil // inject checks each namespace itself, and refuses only the workloads in one that fails.
	}
	if found, err := e.guardOf(ctx, e.Namespace); found != podSecurityGuard {
		return nil, err
	}
	return e.podSecurity(ctx, e.Namespace, "use --profile gameserver only; to keep baseline's other rules, first see kubectl lxops admission baseline --help")
}

func (e *examiner) nodeCheckPlace(ctx context.Context, n needs) ([]Problem, error) {
	if e.SkipNodeCheck {
		return nil, nil
	}
	if err := e.needToCreate(ctx, n, e.nodeCheck()); err != nil || e.nodeCheck() == e.workloads() {
		return nil, err
	}
	return e.podSecurity(ctx, e.nodeCheck(), "pass another --node-check-namespace")
}

func (e *examiner) hostPodPlace(ctx context.Context, n needs) ([]Problem, error) {
	if err := e.needToCreate(ctx, n, e.system()); err != nil {
		return nil, err
	}
	return e.podSecurity(ctx, e.system(), "pass another -n")
}

func (e *examiner) webhookPlace(ctx context.Context, n needs) ([]Problem, error) {
	return nil, e.needToCreate(ctx, n, e.system())
}

func (e *examiner) needToCreate(ctx context.Context, n needs, name string) error {
	_, err := e.namespace(ctx, name)
	if apierrors.IsNotFound(err) {
		n.Add(required, "", "create", "namespaces")
	} else if !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

func (e *examiner) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	return e.namespaces.Get(name, func(string) (*corev1.Namespace, error) {
		return e.clients.Core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	})
}

// A guard is what keeps hostPath volumes out of a namespace.
type guard int

const (
	noGuard guard = iota
	podSecurityGuard
	// baselineGuard admits the mounts of LXCFS, and no others.
	baselineGuard
)

func (e *examiner) guardOf(ctx context.Context, namespace string) (guard, error) {
	return e.refuseHostPaths.Get(namespace, func(string) (guard, error) { return e.refusesHostPath(ctx, namespace) })
}

func (e *examiner) podSecurity(ctx context.Context, namespace, otherwise string) ([]Problem, error) {
	problem := Problem{Type: "pod-security", Blocks: true}
	switch found, err := e.guardOf(ctx, namespace); found {
	case podSecurityGuard:
		problem.Missing = fmt.Sprintf("PodSecurity in %s refuses hostPath volumes", namespace)
		problem.Fix = fmt.Sprintf("kubectl label --overwrite namespace %s %s=privileged, or %s", namespace, policy.EnforceLabel, otherwise)
	case baselineGuard:
		problem.Missing, problem.Fix = fmt.Sprintf("the policy %s in %s refuses hostPath volumes other than LXCFS's", policy.BaselineName, namespace), otherwise
	default:
		return nil, err
	}
	return []Problem{problem}, nil
}

// refusesHostPath dry-runs a pod, which also shows exemptions and the cluster's default level.
// If the dry run gives no answer, the namespace's label decides.
func (e *examiner) refusesHostPath(ctx context.Context, namespace string) (guard, error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "lxops-doctor-"}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "probe", Image: nodepod.DefaultImage}},
		Volumes:    []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/lib/lxcfs"}}}},
	}}
	_, err := e.clients.Core.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil:
		return noGuard, nil
	case strings.Contains(err.Error(), "violates PodSecurity"):
		return podSecurityGuard, nil
	case policy.IsBaselineRefusal(err):
		return baselineGuard, nil
	}
	found, err := e.namespace(ctx, namespace)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return noGuard, nil
	} else if err != nil {
		return noGuard, err
	}
	if level := found.Labels[policy.EnforceLabel]; level != "" && level != "privileged" {
		return podSecurityGuard, nil
	}
	return noGuard, nil
}

func (e *examiner) baselineAPI(ctx context.Context, _ needs) ([]Problem, error) {
	if served, err := policy.BaselineServed(ctx, e.clients); err != nil || len(served) > 0 {
		return nil, err
	}
	return []Problem{{Type: "policy-api", Blocks: true, Missing: "the cluster serves no ValidatingAdmissionPolicy", Fix: "use Kubernetes 1.30 or later"}}, nil
}

func (e *examiner) policyAPI(ctx context.Context, _ needs) ([]Problem, error) {
	if served, err := policy.Served(ctx, e.clients.Mappings); err != nil || len(served) > 0 {
		return nil, err
	}
	return []Problem{{
		Type: "policy-api", Blocks: true, Missing: "the cluster serves no MutatingAdmissionPolicy",
		Fix: "use Kubernetes 1.36 or later, or kubectl lxops admission webhook",
	}}, nil
}

func (e *examiner) image(context.Context, needs) ([]Problem, error) {
	if e.Image != "" {
		return nil, nil
	}
	return []Problem{{Type: "image", Blocks: true, Missing: "there is no image to run, since this build of lxops names none", Fix: "pass --image or set LXOPS_IMAGE; make image builds one"}}, nil
}

// repairImage leaves a user who may not list DaemonSets to the check of rights.
func (e *examiner) repairImage(ctx context.Context, n needs) ([]Problem, error) {
	if e.Image != "" {
		return nil, nil
	}
	switch lender, err := lxcfs.FindInstalled(ctx, e.clients); {
	case lender != nil, apierrors.IsForbidden(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return e.image(ctx, n)
}

func (e *examiner) consul(ctx context.Context, _ needs) ([]Problem, error) {
	err := e.consulFault()
	if err == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return []Problem{{Type: "consul", Blocks: true, Missing: err.Error(), Fix: "check CONSUL_HTTP_ADDR, CONSUL_HTTP_TOKEN and the other CONSUL_* variables"}}, nil
}

// readConsul plans a purge for a cluster that does not exist: that reads Consul as a sync does, and needs no rights in Kubernetes.
func readConsul(ctx context.Context) error {
	options := catalog.DefaultOptions()
	options.ClusterID = "lxops-doctor"
	syncer, err := catalog.New(nil, options)
	if err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, consulTimeout)
	defer cancel()
	if _, err = syncer.PlanPurge(bounded); bounded.Err() != nil {
		err = fmt.Errorf("no answer from Consul in %s", consulTimeout)
	}
	lasting, release := interrupt.Outlast(ctx)
	defer release()
	return errors.Join(err, syncer.Close(lasting))
}
