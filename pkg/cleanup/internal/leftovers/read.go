package leftovers

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lxops/kubectl-lxops/internal/kube/stock"
	"github.com/lxops/kubectl-lxops/internal/managed"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/guard"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/policy"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/source"
)

// An object is what a reader is given.
type object struct {
	*metav1.ObjectMeta
	resource *policy.Resource
	// body is all of the object. It is nil if only the metadata was asked for.
	body map[string]any
}

// A reader takes in the objects of one kind. The survey is locked while it does.
type reader struct {
	resource     *policy.Resource
	take         func(object)
	first        bool
	metadataOnly bool
	// informs are the findings that this kind gives, or can prove wrong.
	informs []Finding
}

var (
	ofNames = []Finding{UnreferencedConfigMap, UnreferencedSecret}
	ofPods  = slices.Concat(ofNames, []Finding{UnmountedClaim, ServiceWithoutBackends, DanglingPDB})
	// A custom resource can hold a pod, name anything, scale a workload or wait for a namespace.
	ofCustom = slices.Concat(ofPods, []Finding{IdleWorkload, EmptyNamespace})
)

// builtInReaders are by kind. Of any other built-in kind only the metadata is read.
func (s *survey) builtInReaders(ctx context.Context) map[string]reader {
	holder := reader{take: s.usage.takePods, informs: ofPods}
	workload := reader{take: s.takeWorkload, informs: slices.Concat(ofPods, []Finding{IdleWorkload})}
	binding := reader{take: func(o object) { s.takeBinding(ctx, o) }, informs: []Finding{DanglingBinding}}
	admission := reader{take: s.usage.takeAdmissionBinding, informs: ofNames}
	return map[string]reader{
		"ConfigMap":             {take: s.takeConfiguration, first: true, metadataOnly: true, informs: []Finding{UnreferencedConfigMap}},
		"Secret":                {take: s.takeConfiguration, first: true, metadataOnly: true, informs: []Finding{UnreferencedSecret}},
		"PersistentVolumeClaim": {take: s.takeClaim, first: true, informs: []Finding{UnmountedClaim}},

		"Pod": holder, "PodTemplate": holder, "ReplicationController": holder, "ReplicaSet.apps": holder, "DaemonSet.apps": holder,
		"ControllerRevision.apps": holder, "Job.batch": holder, "CronJob.batch": holder, "Deployment.apps": workload, "StatefulSet.apps": workload,

		"Namespace":                           {take: s.takeNamespace, informs: []Finding{EmptyNamespace}},
		"PersistentVolume":                    {take: s.takeVolume, informs: []Finding{ReleasedVolume, UnreferencedSecret}},
		"StorageClass.storage.k8s.io":         {take: s.usage.takeStorageClass, informs: []Finding{UnreferencedSecret}},
		"ServiceAccount":                      {take: s.usage.takeAccount, informs: []Finding{UnreferencedSecret}},
		"Service":                             {take: s.takeService, informs: slices.Concat(ofNames, []Finding{ServiceWithoutBackends, DanglingIngress})},
		"EndpointSlice.discovery.k8s.io":      {take: s.usage.takeEndpoints, informs: []Finding{ServiceWithoutBackends}},
		"Ingress.networking.k8s.io":           {take: func(o object) { s.takeIngress(ctx, o) }, informs: slices.Concat(ofNames, []Finding{DanglingIngress})},
		"IngressClass.networking.k8s.io":      {take: s.usage.takeIngressClass, informs: ofNames},
		"HorizontalPodAutoscaler.autoscaling": {take: func(o object) { s.takeAutoscaler(ctx, o) }, informs: []Finding{DanglingHPA, IdleWorkload}},
		"PodDisruptionBudget.policy":          {take: s.takeBudget, informs: []Finding{DanglingPDB}},

		"Role.rbac.authorization.k8s.io":               {take: s.usage.takeRole, informs: ofNames},
		"ClusterRole.rbac.authorization.k8s.io":        {take: s.usage.takeRole, informs: ofNames},
		"RoleBinding.rbac.authorization.k8s.io":        binding,
		"ClusterRoleBinding.rbac.authorization.k8s.io": binding,

		"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": admission,
		"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io":   admission,
	}
}

// recordGroups hold reports and advice about other objects, which name them without using them.
var recordGroups = []string{"wgpolicyk8s.io", "openreports.io", "reports.kyverno.io", "aquasecurity.github.io", "autoscaling.k8s.io", "spdx.softwarecomposition.kubescape.io"}

func (s *survey) readers(ctx context.Context) (readers []reader) {
	builtIn, stockGroups := s.builtInReaders(ctx), map[string]bool{}
	for kind := range stock.Kinds {
		stockGroups[kind.Group] = true
	}
	for i := range s.Catalog.Resources {
		resource := &s.Catalog.Resources[i]
		r, known := builtIn[resource.GroupKind().String()]
		switch {
		case !resource.Preferred || !resource.Cleanable() || resource.Name == "events" && stockGroups[resource.Group]:
			continue
		case known:
		case stockGroups[resource.Group] || slices.Contains(recordGroups, resource.Group):
			r = reader{take: func(object) {}, metadataOnly: true}
		default:
			r = reader{take: s.usage.takeCustom, informs: ofCustom}
		}
		if r.resource = resource; resource.Namespaced {
			r.informs = slices.Concat(r.informs, []Finding{EmptyNamespace})
		}
		if s.reports(resource) || len(r.informs) > 0 && resource.Kind != "ClusterRoleBinding" {
			readers = append(readers, r)
		}
	}
	return readers
}

// reports says whether objects of a kind can be reported. Of the cluster-scoped ones, a search of one namespace has only that.
func (s *survey) reports(resource *policy.Resource) bool {
	return resource.Namespaced || s.Namespace == "" || resource.GroupKind() == guard.NamespaceKind
}

// noteUnreadGroups passes over the metrics APIs, which often fail to answer and store nothing.
func (s *survey) noteUnreadGroups() {
	for _, group := range s.Catalog.Unread {
		if !strings.HasSuffix(group, "metrics.k8s.io") {
			s.fail(group, source.UnreadError(group), ofCustom)
		}
	}
}

func (s *survey) fail(name string, err error, informs []Finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread[name] = err
	for _, finding := range informs {
		if finding != ReleasedVolume || s.Namespace == "" { // One namespace has no volumes to report.
			s.withheld[finding] = true
		}
	}
}

func (s *survey) read(ctx context.Context, r reader) {
	query := source.Query{Resource: *r.resource, MetadataOnly: r.metadataOnly, Quiet: true}
	if r.resource.Namespaced {
		query.Namespace = s.Namespace
	} else if r.resource.GroupKind() == guard.NamespaceKind {
		query.Name = s.Namespace
	}
	err := s.Source.List(ctx, query, func(data []byte) error {
		partial, err := source.Metadata(data)
		if err != nil {
			return err
		}
		o := object{ObjectMeta: &partial.ObjectMeta, resource: r.resource}
		if !r.metadataOnly {
			whole, err := source.Decode(*r.resource, data)
			if err != nil {
				return err
			}
			o.body = whole.Object
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.takeAny(o)
		r.take(o)
		return nil
	})
	if err != nil && !apierrors.IsNotFound(err) { // A CRD that has gone since discovery took its objects with it.
		s.fail(r.resource.GVR().GroupResource().String(), err, r.informs)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[r.resource.GroupKind().String()] = true
}

func (s *survey) takeAny(o object) {
	// Nothing that is judged here points at these, and they are the most numerous.
	if kind := o.resource.GroupKind(); kind.Group != "" || !slices.Contains([]string{"Pod", "ConfigMap", "Secret", "Endpoints"}, kind.Kind) {
		s.present[address{kind.String(), o.Namespace, o.Name}] = true
	}
	if o.Namespace != "" && !isInEveryNamespace(o) {
		s.occupied[o.Namespace] = true
	}
	if mark := guard.KeepMark(o); mark != "" {
		s.kept[o.UID] = mark
	}
	if o.DeletionTimestamp != nil {
		s.takeTerminating(o)
	}
}

// consider makes a candidate of an object, if the search asks for it and nothing about the object itself says that it is wanted.
func (s *survey) consider(o object, finding Finding, since time.Time, verdict func() string) bool {
	young := s.Now.Sub(since) < s.MinAge || s.Now.Sub(o.CreationTimestamp.Time) < s.MinAge
	if young || isLookedAfter(o) || (guard.Options{}).Skip(o.resource.GroupKind(), o) != "" {
		return false
	}
	return s.add(o, finding, verdict)
}

func (s *survey) add(o object, finding Finding, verdict func() string) bool {
	if !s.reports(o.resource) || !s.Selector.Matches(labels.Set(o.Labels)) {
		return false
	}
	s.candidates = append(s.candidates, &candidate{
		Leftover{Resource: o.resource, Namespace: o.Namespace, Name: o.Name, UID: o.UID, Created: o.CreationTimestamp.Time, Finding: finding, Manager: managed.By(o)}, verdict,
	})
	return true
}

// An address is an object's kind with its group, its namespace and its name.
type address struct{ kind, namespace, name string }

// isMissing reports whether an object is known not to exist. One beyond what was listed is looked up.
func (s *survey) isMissing(ctx context.Context, kind schema.GroupKind, namespace, name string) bool {
	resource, served := s.Catalog.Preferred(kind)
	if !resource.Namespaced {
		namespace = ""
	}
	switch inScope := s.Namespace == "" || s.Namespace == namespace; {
	case !served:
		return false
	case inScope:
		return s.listed[kind.String()] && !s.present[address{kind.String(), namespace, name}]
	}
	missing := true
	err := s.Source.List(ctx, source.Query{Resource: resource, Namespace: namespace, Name: name, MetadataOnly: true, Quiet: true}, func([]byte) error {
		missing = false
		return nil
	})
	if err != nil {
		s.fail(resource.GVR().GroupResource().String(), err, nil)
	}
	return missing && err == nil
}
