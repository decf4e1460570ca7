package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lxops/kubectl-lxops/internal/interrupt"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/kube/nodepod"
	"github.com/lxops/kubectl-lxops/internal/parallel"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/platform"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/store"
)

// Apply runs a plan, and removes the pods and rights that it made, also when
// ctx is cancelled. A target that fails is in the report, and is no error. A
// report can come with an error, and then says how far the scan got.
func (s *Scanner) Apply(ctx context.Context, p *Plan) (*Report, error) {
	lasting, release := interrupt.Outlast(ctx)
	defer release()
	record, err := s.begin(ctx, p)
	if err != nil {
		return nil, err
	}
	runErr := s.run(ctx, lasting, p, record, false)
	report, err := s.report(lasting, record.Name, nil)
	if ctx.Err() != nil {
		return report, runErr
	}
	return report, errors.Join(runErr, err)
}

// Start launches all of a plan's pods at once and does not wait for them. Each
// ends by its deadline; Results gathers and removes them, and the platform pod's rights.
// A target whose pod was refused has its result stored, and is an error.
func (s *Scanner) Start(ctx context.Context, p *Plan) error {
	lasting, release := interrupt.Outlast(ctx)
	defer release()
	record, err := s.begin(ctx, p)
	if err != nil {
		return err
	}
	if err := s.run(ctx, lasting, p, record, true); err != nil {
		return err
	}
	results, err := s.store.Results(ctx, record)
	if err != nil {
		return kube.Explain(err)
	}
	for _, target := range record.Targets {
		if result := results[target]; result.ExitCode == store.Failed && result.Error != "" {
			return fmt.Errorf("%s: %s; for the other targets, see kubectl lxops scan results -n %s %s", target.Name, result.Error, p.Namespace, p.Name)
		}
	}
	return nil
}

// begin writes the record, and the namespace if that is missing.
func (s *Scanner) begin(ctx context.Context, p *Plan) (*store.Record, error) {
	if p.CreatesNamespace {
		namespace, err := s.clients.Core.Namespaces().Create(ctx, p.namespace, metav1.CreateOptions{FieldManager: kube.FieldManager})
		if err == nil {
			p.namespace = namespace
		} else if !apierrors.IsAlreadyExists(err) { // Another scan may have just created it.
			return nil, fmt.Errorf("create namespace %q: %w", p.Namespace, kube.Explain(err))
		}
	}
	s.progress.Restart(len(p.record.Targets))
	record := p.record
	record.Started = s.clients.Now().UTC()
	if err := s.store.Create(ctx, &record); apierrors.IsAlreadyExists(err) {
		return nil, p.nameTaken() // The name was taken after the plan was made.
	} else if err != nil {
		return nil, kube.Explain(err)
	}
	return &record, nil
}

func (s *Scanner) run(ctx, lasting context.Context, p *Plan, record *store.Record, detach bool) error {
	var podlessErr, platformErr, podsErr error
	var parts sync.WaitGroup
	parts.Go(func() { podlessErr = s.storePodless(ctx, p, record) })
	if !detach {
		parts.Go(func() { podsErr = s.runPods(ctx, lasting, p, record, false) })
		parts.Go(func() { s.compileNodeRules(record) })
	}
	if p.platform && !s.usesPlatformPod(p) {
		platformErr = s.scanPlatformHere(ctx, record)
	}
	parts.Wait()
	if detach && ctx.Err() == nil { // Detached pods start last, so that an interrupt of the other steps leaves none running.
		podsErr = s.runPods(ctx, lasting, p, record, true)
	}
	if ctx.Err() != nil {
		// After an interrupt, only a failure to remove pods or rights is worth reporting.
		return cmp.Or(podsErr, ctx.Err())
	}
	return errors.Join(podlessErr, podsErr, platformErr)
}

func (s *Scanner) usesPlatformPod(p *Plan) bool { return p.platform && s.options.Image != "" }

func (p *Plan) rights(record *store.Record) platform.Rights {
	return platform.NewRights(record, p.namespace, slices.Concat(p.rules.Resources(), p.alsoReads))
}

// runPods runs the platform's pod and the nodes' under one watch, or with detach only starts them.
func (s *Scanner) runPods(ctx, lasting context.Context, p *Plan, record *store.Record, detach bool) (err error) {
	var tasks []nodepod.Task
	platformRuns := false
	add := func(target store.Target, pod func() *corev1.Pod) {
		tasks = append(tasks, nodepod.Task{Pod: pod, Done: func(ctx context.Context, outcome nodepod.Outcome) error {
			if target.Type == store.Platform {
				platformRuns = false
			}
			return s.finish(ctx, record, target, outcome)
		}})
	}
	if s.usesPlatformPod(p) {
		rights := p.rights(record)
		defer func() {
			if detach && platformRuns && ctx.Err() == nil {
				return
			}
			if left := rights.Remove(lasting, s.clients.Dynamic); left != nil && ctx.Err() != nil {
				err = left // Rights that were left behind must be reported, rather than the interrupt.
			} else {
				err = errors.Join(err, left)
			}
		}()
		if denied := rights.Create(lasting, s.clients.Dynamic); denied != nil {
			err = s.put(ctx, record, store.PlatformTarget(), failed("the platform pod cannot be given its rights: %v", denied))
		} else {
			platformRuns = true
			add(store.PlatformTarget(), func() *corev1.Pod { return s.platformPod(record) })
		}
	}
	for _, target := range p.nodes {
		add(target, func() *corev1.Pod { return s.nodePod(record, target) })
	}
	if detach {
		return errors.Join(err, s.runner(record.Name).Start(ctx, tasks))
	}
	return errors.Join(err, s.runner(record.Name).Run(ctx, tasks))
}

// storePodless writes what is known without a pod.
func (s *Scanner) storePodless(ctx context.Context, p *Plan, record *store.Record) error {
	if slices.Contains(record.Types, store.Node) && len(p.nodes)+len(p.podless) == 0 {
		s.warn(ctx, record, reasonNoMatchingNodes, noNodesMessage(record.NodeSelector))
	}
	return parallel.Try(slices.Collect(maps.Keys(p.podless)), func(target store.Target) error { return s.put(ctx, record, target, p.podless[target]) })
}

func (s *Scanner) put(ctx context.Context, record *store.Record, target store.Target, result store.Result) error {
	if err := s.store.Put(ctx, record, target, result); err != nil {
		return kube.Explain(err)
	}
	if result.ExitCode == store.Unschedulable {
		s.warn(ctx, record, reasonUnschedulableNode, fmt.Sprintf("Node %s was not scanned: %s", target.Name, result.Error))
	}
	s.progress.Step()
	return nil
}

// The reasons of Events are compliance-operator's, so alerts on them keep working.
const (
	reasonNoMatchingNodes   = "NoMatchingNodes"
	reasonUnschedulableNode = "UnschedulableNode"
)

// warn records an Event on the scan's record. The report says the same, so one that is refused is no loss.
func (s *Scanner) warn(ctx context.Context, record *store.Record, reason, message string) {
	now, name := metav1.NewTime(s.clients.Now()), store.RecordName(record.Name)
	_, _ = s.clients.Core.Events(s.options.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: record.Name + "-", Labels: map[string]string{kube.ManagedByLabel: kube.ManagedBy}},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.options.Namespace, Name: name, UID: record.UID},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
		Source:         corev1.EventSource{Component: kube.ManagedBy},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}, metav1.CreateOptions{FieldManager: kube.FieldManager})
}
