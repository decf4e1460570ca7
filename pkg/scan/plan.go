package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/kube/nodepod"
	"github.com/lxops/kubectl-lxops/internal/version"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/rules"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/sketch"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/store"
)

// A Plan is a scan that is ready to run. Making one changes nothing.
type Plan struct {
	Name      string
	Namespace string
	// CreatesNamespace is set when Namespace does not exist yet.
	CreatesNamespace bool

	record store.Record
	rules  rules.Set
	// alsoReads are the optional resources that the platform's pod is given, since the user may list them.
	alsoReads []rules.Resource
	namespace *corev1.Namespace
	// nodes get a pod. The other nodes' results are known without one.
	nodes    []store.Target
	podless  map[store.Target]store.Result
	platform bool
}

// Plan finds the targets, and checks that the user may do all that the scan needs.
func (s *Scanner) Plan(ctx context.Context) (*Plan, error) {
	o := s.options
	p := &Plan{Namespace: o.Namespace, podless: map[store.Target]store.Result{}}
	var (
		found     distribution
		clusterID string
		beside    sync.WaitGroup
	)
	beside.Go(func() { _, _ = rules.Builtin() }) // They are read while the server answers, and choose reports a fault.
	beside.Go(func() { found = s.identify(ctx) })
	beside.Go(func() { clusterID, _ = s.clients.ClusterID(ctx) }) // Without it, clusters are told apart by their addresses.
	err := s.planNamespace(ctx, p)
	if beside.Wait(); err != nil {
		return nil, kube.Explain(err)
	}
	p.Name = cmp.Or(o.Name, s.clients.Now().UTC().Format("20060102-1504-")+rand.String(5))
	p.record = store.Record{
		Name: p.Name, Cluster: kube.Address(s.clients.Config.Host), ClusterID: clusterID, Provider: found.provider,
		NodeSelector: o.NodeSelector, Strict: o.Strict, Timeout: metav1.Duration{Duration: o.Timeout},
	}
	if err := p.choose(o, found); err != nil {
		return nil, err
	}
	p.record.Scope = o.scope(p.record.Benchmark)
	if slices.Contains(p.record.Types, store.Node) {
		if err := s.planNodes(ctx, p); err != nil {
			return nil, kube.Explain(err)
		}
	}
	if p.platform {
		p.record.Targets = append(p.record.Targets, store.PlatformTarget())
	}
	var nameErr error
	beside.Go(func() { nameErr = s.checkNameIsFree(ctx, p) })
	err = s.checkAccess(ctx, p)
	beside.Wait()
	if err := cmp.Or(err, nameErr); err != nil {
		return nil, err
	}
	return p, nil
}

func (s *Scanner) checkNameIsFree(ctx context.Context, p *Plan) error {
	switch _, err := s.store.Record(ctx, p.Name); {
	case err == nil:
		return p.nameTaken()
	case !errors.Is(err, store.ErrNoScan):
		return kube.Explain(err)
	}
	return nil
}

// choose records what the options alone decide: the rules, their types, and the answers to them.
func (p *Plan) choose(o Options, on distribution) (err error) {
	p.record.Version, p.record.Attestations = version.String(), storedAttestations(o.Attestations)
	storeWaivers(&p.record, holdingIn(o.Context, o.Waivers))
	if o.OpenSCAP != nil {
		p.chooseOpenSCAP(o)
		return nil
	}
	if o.Selection.Benchmark, err = o.Selection.Benchmark.on(on); err != nil {
		return err
	}
	chosen, err := o.Selection.resolveFor(o.Type)
	if err != nil {
		return err
	}
	for _, t := range []rules.Type{rules.Node, rules.Platform} {
		if ofType := chosen.selected.OfType(t); len(ofType) > 0 {
			p.rules, p.record.Types = append(p.rules, ofType...), append(p.record.Types, string(t))
		}
	}
	p.platform = slices.Contains(p.record.Types, store.Platform)
	main := chosen.benchmarks[0]
	p.record.Benchmark, p.record.Controls, p.record.ProviderWaivers = main.ID, outline(chosen.benchmarks, chosen.all), providerWaivers(main)
	p.record.Rules = storedRules(p.rules)
	p.record.LeftOut.Rules = rules.Set(collect.Where(chosen.all, func(r *rules.Rule) bool { return !slices.Contains(p.rules, r) })).IDs()
	if o.Type != TypeAll {
		chosen.all = chosen.all.OfType(rules.Type(o.Type))
	}
	if len(p.rules) < len(chosen.all) {
		p.record.Warnings = append(p.record.Warnings, narrowedWarning(len(p.rules), len(chosen.all)))
	}
	if note := on.note(main); note != "" {
		p.record.Warnings = append(p.record.Warnings, note)
	}
	if own := rules.Set(collect.Where(p.rules, func(r *rules.Rule) bool { return !r.IsBuiltin() })); len(own) > 0 {
		text, err := own.Marshal()
		p.record.CustomRules = string(text)
		return err
	}
	return nil
}

func (s *Scanner) planNamespace(ctx context.Context, p *Plan) error {
	namespace, err := s.clients.Core.Namespaces().Get(ctx, p.Namespace, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		p.CreatesNamespace, p.namespace = true, nodepod.NewNamespace(p.Namespace)
	case apierrors.IsForbidden(err): // A user who was given one namespace often may not read it.
		p.namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}
	case err != nil:
		return err
	case namespace.DeletionTimestamp != nil:
		return fmt.Errorf("namespace %q is being deleted: wait until it is gone, or name another with -n", p.Namespace)
	default:
		p.namespace = namespace
	}
	return nil
}

// planNodes lists every node, so that a later diff can tell one that was left out from one that is new.
func (s *Scanner) planNodes(ctx context.Context, p *Plan) error {
	selector, err := labels.Parse(s.options.NodeSelector)
	if err != nil {
		return err
	}
	closed := 0
	p.record.Machines = map[string]sketch.Machine{}
	err = kube.EachPage(ctx, metav1.ListOptions{}, s.clients.Core.Nodes().List, func(page *corev1.NodeList) error {
		for i := range page.Items {
			node := &page.Items[i]
			if !selector.Matches(labels.Set(node.Labels)) {
				p.record.LeftOut.Nodes = append(p.record.LeftOut.Nodes, node.Name)
				continue
			}
			if nodepod.Closed(node) != "" {
				closed++
			}
			target := store.Target{Type: store.Node, Name: node.Name}
			p.record.Targets = append(p.record.Targets, target)
			if result, known := resultWithoutPod(node, s.options); known {
				p.podless[target] = result
			} else {
				p.nodes = append(p.nodes, target)
				p.record.Machines[node.Name] = sketch.Machine{ID: node.Status.NodeInfo.MachineID, OSImage: node.Status.NodeInfo.OSImage}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(p.record.Targets, func(a, b store.Target) int { return strings.Compare(a.Name, b.Name) })
	switch {
	case len(p.record.Targets) == 0:
		p.record.Warnings = append(p.record.Warnings, noNodesMessage(s.options.NodeSelector))
	case closed == len(p.record.Targets) && p.platform && len(p.record.LeftOut.Nodes) == 0:
		p.record.Types = []string{store.Platform}
		p.record.Warnings = append(p.record.Warnings, "the provider lets nobody scan this cluster's nodes, so the result is the platform's alone")
	}
	return nil
}

func noNodesMessage(selector string) string {
	if selector == "" {
		return "the cluster has no nodes"
	}
	return fmt.Sprintf("no node matches the selector %q: see kubectl get nodes --show-labels", selector)
}

// resultWithoutPod gives the result of a node that gets no pod.
func resultWithoutPod(node *corev1.Node, o Options) (store.Result, bool) {
	if why := nodepod.NotLinux(node); why != "" {
		return store.Result{ExitCode: store.NotApplicable, Error: why}, true
	}
	if why := nodepod.NotReady(node); why != "" {
		return store.Result{ExitCode: store.Unschedulable, Error: why}, true
	}
	if node.Spec.Unschedulable && !o.IncludeCordoned {
		return store.Result{ExitCode: store.Unschedulable, Error: "the node is cordoned (--include-cordoned scans it)"}, true
	}
	return store.Result{}, false
}

func (p *Plan) nameTaken() error {
	return fmt.Errorf("scan %q exists in namespace %q: choose another --name, or delete it with: kubectl lxops scan delete -n %[2]s %[1]s", p.Name, p.Namespace)
}
