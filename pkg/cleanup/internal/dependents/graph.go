package dependents

import (
	"context"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/guard"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/source"
)

// A Root is an object that is to be deleted.
type Root struct {
	*Object
	Propagation metav1.DeletionPropagation
}

// A Dependent goes with a root.
type Dependent struct {
	*Object
	// With is the owner, Namespace, CRD or claim that takes it.
	With *Object
}

// A Graph is what is known of who owns what. It is not safe for concurrent use.
type Graph struct {
	Source  source.Source
	Catalog source.Catalog
	// RetainVolumes says that no volume goes with its claim.
	RetainVolumes bool

	// emptied has the Namespaces that go, and undefined the names of the CRDs.
	emptied, undefined map[string]bool
	// byNamespaceOnly has the kinds that are refused, or too large, across namespaces.
	byNamespaceOnly sync.Map
	// living says of owners that are not being deleted by this run whether they will stay.
	living  map[types.UID]bool
	volumes volumes

	mu sync.Mutex
	// objects has those that could go, by kind and namespace.
	objects   map[schema.GroupKind]map[string]map[ID]*Object
	unchecked map[string]bool
	// failures are those of the latest search.
	failures map[place]error
}

// NewGraph returns a graph that knows nothing yet.
func NewGraph(from source.Source, catalog source.Catalog, retainVolumes bool) *Graph {
	return &Graph{
		Source: from, Catalog: catalog, RetainVolumes: retainVolumes, emptied: map[string]bool{}, undefined: map[string]bool{},
		living: map[types.UID]bool{}, objects: map[schema.GroupKind]map[string]map[ID]*Object{}, unchecked: map[string]bool{},
	}
}

// Search lists every kind wherever the roots can have dependents: in their namespaces, or
// everywhere if one is cluster-scoped.
func (g *Graph) Search(ctx context.Context, roots []Root) {
	g.failures, g.living = map[place]error{}, map[types.UID]bool{}
	everywhere, namespaces := false, map[string]bool{}
	for _, root := range roots {
		g.expectContents(root.Object)
		switch {
		case root.Propagation == metav1.DeletePropagationOrphan && root.Kind() != guard.NamespaceKind && root.Kind() != guard.CRDKind:
		case root.Namespace == "":
			everywhere = true
		default:
			namespaces[root.Namespace] = true
		}
	}
	// A Namespace or a CRD can itself be a dependent, and what it holds is kept only once that is known.
	for again := true; again; {
		maps.Copy(namespaces, g.emptied)
		g.run(ctx, g.sweeps(everywhere, slices.Sorted(maps.Keys(namespaces)), slices.Sorted(maps.Keys(g.emptied))))
		again = false
		for _, object := range g.going(ctx, roots) {
			again = g.expectContents(object) || again
		}
	}
	g.findVolumes(ctx, g.going(ctx, roots))
}

// expectContents reports whether the object is a Namespace or a CRD that was not known to go.
func (g *Graph) expectContents(object *Object) (isNew bool) {
	if known := map[schema.GroupKind]map[string]bool{guard.NamespaceKind: g.emptied, guard.CRDKind: g.undefined}[object.Kind()]; known != nil {
		isNew, known[object.Name] = !known[object.Name], true
	}
	return isNew
}

// sweeps takes sorted namespaces. Events own nothing and are many, so they are only listed in the emptied ones, for a keep mark.
func (g *Graph) sweeps(everywhere bool, namespaces, emptied []string) (all []*sweep) {
	for i := range g.Catalog.Resources {
		switch resource := &g.Catalog.Resources[i]; {
		case !resource.Preferred || !resource.Cleanable() || isEvent(resource.GroupKind()) && resource.Group != "":
		case isEvent(resource.GroupKind()):
			all = append(all, &sweep{resource: resource, namespaces: emptied})
		case resource.Namespaced:
			all = append(all, &sweep{resource: resource, everywhere: everywhere, namespaces: namespaces})
		default:
			all = append(all, &sweep{resource: resource, everywhere: everywhere})
		}
	}
	return all
}

// Refresh looks again at no more than it must to be sure of these objects, which are roots and their
// dependents: at all that is in a Namespace among them, and at the kinds of the others where they are.
func (g *Graph) Refresh(ctx context.Context, roots []Root, found []Dependent) {
	g.failures = map[place]error{}
	emptied := map[string]bool{}
	for _, root := range roots {
		if root.Kind() == guard.NamespaceKind {
			emptied[root.Name] = true
		}
	}
	var outside collect.Groups[schema.GroupKind, string]
	var volumes []*Object
	for _, d := range found {
		if d.Kind() == guard.NamespaceKind {
			emptied[d.Name] = true
		}
		if d.Kind() == guard.VolumeKind {
			volumes = append(volumes, d.Object)
		} else {
			outside.Add(d.Kind(), d.Namespace)
		}
	}
	byKind, namespaces := maps.Collect(outside.All), slices.Sorted(maps.Keys(emptied))
	sweeps := g.sweeps(false, namespaces, namespaces)
	for _, s := range sweeps {
		if own := byKind[s.resource.GroupKind()]; s.resource.Namespaced {
			s.namespaces = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.namespaces, own))))
		} else {
			s.everywhere = len(own) > 0
		}
	}
	var beside sync.WaitGroup
	beside.Go(func() { g.refreshVolumes(ctx, volumes) })
	g.run(ctx, sweeps)
	beside.Wait()
}

// Owners returns those of a root, if the latest search came across it.
func (g *Graph) Owners(root Root) []metav1.OwnerReference {
	if found := g.objects[root.Kind()][root.Namespace][root.ID()]; found != nil {
		return found.owners
	}
	return nil
}

// Unchecked names the resources and the API groups in which dependents may have been missed.
func (g *Graph) Unchecked() []string { return slices.Sorted(maps.Keys(g.unchecked)) }

// Doubt returns why what the latest search found for a root cannot be relied on, or nil. A Namespace's
// contents must be known whole. Of other dependents, those that were found once must still be in sight.
func (g *Graph) Doubt(root Root, found []Dependent) error {
	if root.Kind() == guard.NamespaceKind && len(g.Catalog.Unread) > 0 {
		return source.UnreadError(g.Catalog.Unread...)
	}
	if len(g.failures) == 0 {
		return nil
	}
	for i := range g.Catalog.Resources {
		if err := g.failures[place{g.Catalog.Resources[i].GroupKind(), root.Name}]; err != nil && root.Kind() == guard.NamespaceKind {
			return err
		}
	}
	for _, d := range found {
		if err := g.failures[d.place()]; err != nil {
			return err
		}
	}
	return nil
}
