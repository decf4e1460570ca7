// Package proof finds out whether admission really acts, by a dry-run Pod in a namespace that has opted in.
// An API server stores a policy even if its feature gate is off, and passes over a webhook that it cannot reach.
package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/lxops/kubectl-lxops/internal/admission/policy"
	"github.com/lxops/kubectl-lxops/internal/interrupt"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/kube/nodepod"
	"github.com/lxops/kubectl-lxops/internal/kube/pods"
	"github.com/lxops/kubectl-lxops/internal/parallel"
)

// How long admission may take to act: after a change to its objects, and otherwise, when a label may still be new.
const (
	AfterAChange = 20 * time.Second
	AtRest       = 6 * time.Second
)

const (
	pause = 300 * time.Millisecond
	// mostNamespaces bounds the search for a namespace that gives an answer.
	mostNamespaces = 5
)

// A Verdict says what a dry run showed.
type Verdict int

// Unproven means that no dry run could tell.
const (
	Unproven Verdict = iota
	Proven
	Disproven
)

// A Result is the verdict on one claim.
type Result struct {
	Verdict Verdict
	// Text says what was seen, and Advice what to do about it. A proven claim has advice only if the Pod met another obstacle.
	Text, Advice string
}

// A Trial is what one installation must be seen to do.
type Trial struct {
	Claims []Claim
	// Exempt lists the namespaces that it leaves alone, whatever their labels.
	Exempt []string
	// Remedy is the advice for a claim that is disproven.
	Remedy string
}

// Run tries each claim, in the namespace current if that suits, and persists nothing. It fails only if ctx ends.
func (t Trial) Run(ctx context.Context, clients *kube.Clients, current string, patience time.Duration) ([]Result, error) {
	p := prover{t, clients, current, time.Now().Add(patience)}
	results, _ := parallel.Map(t.Claims, func(c Claim) (Result, error) { return p.prove(ctx, c), nil })
	return slices.DeleteFunc(results, func(r Result) bool { return r.Text == "" }), context.Cause(ctx)
}

type prover struct {
	Trial
	clients  *kube.Clients
	current  string
	deadline time.Time
}

// prove returns no text for an optional claim that no namespace asks for.
func (p prover) prove(ctx context.Context, c Claim) Result {
	namespaces, err := p.namespaces(ctx, c.label)
	if len(namespaces) == 0 && c.optional {
		return Result{}
	}
	obstacle := fmt.Sprintf("no namespace that it covers has the label %s=%s", c.label, policy.Enabled)
	if err != nil {
		obstacle = "namespaces cannot be listed: " + reason(err)
	} else if c.label == "" {
		obstacle = "it leaves the current namespace alone"
	}
	for i, namespace := range namespaces[:min(len(namespaces), mostNamespaces)] {
		result, err := p.await(ctx, c, namespace)
		if err == nil {
			return result
		}
		if i == 0 {
			obstacle = fmt.Sprintf("no Pod could be dry-run in %s: %s", namespace, reason(err))
		}
	}
	return Result{Unproven, fmt.Sprintf("it is unproven that %s, since %s", c.promise, obstacle), c.check}
}

func reason(err error) string {
	if kube.IsMissingRight(err) {
		return "you lack the right"
	}
	return kube.Explain(err).Error()
}

// await repeats the dry run while admission may only be slow to start. With no verdict, it returns the obstacle.
func (p prover) await(ctx context.Context, c Claim, namespace string) (Result, error) {
	for {
		admitted, err := p.dryRun(ctx, c, namespace)
		if seen, advice := c.shows(admitted, err); seen {
			return Result{Proven, fmt.Sprintf("a dry-run Pod in %s %s", namespace, c.success), advice}, nil
		}
		// The server's refusal for a dead webhook is the only sign of one that fails closed.
		unanswered := err != nil && strings.Contains(err.Error(), `.lxops.io": failed to call webhook`)
		switch {
		case err != nil && !unanswered && !kube.IsPassing(err):
			return Result{}, err
		case err == nil && c.upgrade != "":
			return Result{Unproven, fmt.Sprintf("a dry-run Pod in %s %s", namespace, c.failure), c.upgrade}, nil
		case time.Now().Before(p.deadline) && interrupt.Sleep(ctx, pause):
		case unanswered:
			return Result{Disproven, fmt.Sprintf("a dry-run Pod in %s was refused (%v)", namespace, err), p.Remedy}, nil
		case err != nil:
			return Result{}, err
		default:
			return Result{Disproven, fmt.Sprintf("a dry-run Pod in %s %s", namespace, c.failure), p.Remedy}, nil
		}
	}
}

// dryRun sends a Pod that suits any Pod Security level and most quotas, so that little else objects to it.
func (p prover) dryRun(ctx context.Context, c Claim, namespace string) (*corev1.Pod, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "lxops-probe-", Labels: c.podLabels, Annotations: c.podAnnotations},
		Spec:       pods.LockedDown(corev1.Container{Name: "probe", Image: nodepod.DefaultImage, Resources: pods.Modest("16Mi", "64Mi")}),
	}
	admitted := &corev1.Pod{}
	err := p.clients.Core.RESTClient().Post().Namespace(namespace).Resource("pods").Param("dryRun", metav1.DryRunAll).
		WarningHandlerWithContext(rest.NoWarnings{}).Body(pod).Do(ctx).Into(admitted)
	return admitted, err
}

// namespaces returns those in which to try, the current one first. Any will do if no label is asked for.
func (p prover) namespaces(ctx context.Context, label string) ([]string, error) {
	names := slices.Compact([]string{cmp.Or(p.current, metav1.NamespaceDefault), metav1.NamespaceDefault})
	var err error
	if label != "" {
		var labelled []corev1.Namespace
		labelled, err = Labelled(ctx, p.clients, label)
		if apierrors.IsForbidden(err) { // A Role can give the right to read its own namespace.
			if own, denied := p.clients.Core.Namespaces().Get(ctx, names[0], metav1.GetOptions{}); denied == nil && own.Labels[label] == policy.Enabled {
				labelled = append(labelled, *own)
			}
		}
		names = nil
		for _, namespace := range labelled {
			if namespace.Name == p.current {
				names = slices.Insert(names, 0, namespace.Name)
			} else if namespace.DeletionTimestamp == nil {
				names = append(names, namespace.Name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(p.Exempt, name) }), err
}

// Labelled lists the namespaces that have opted in with a label.
func Labelled(ctx context.Context, clients *kube.Clients, label string) (namespaces []corev1.Namespace, err error) {
	err = kube.EachPage(ctx, metav1.ListOptions{LabelSelector: label + "=" + policy.Enabled}, clients.Core.Namespaces().List, func(page *corev1.NamespaceList) error {
		namespaces = append(namespaces, page.Items...)
		return nil
	})
	return namespaces, err
}
