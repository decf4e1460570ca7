// Package leftovers finds the objects that nothing seems to use. It only reads.
package leftovers

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/parallel"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/policy"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/source"
)

// A Finding is a kind of leftover.
type Finding string

// The findings.
const (
	UnmountedClaim         Finding = "unmounted-claim"
	ReleasedVolume         Finding = "released-volume"
	ServiceWithoutBackends Finding = "service-without-backends"
	DanglingHPA            Finding = "dangling-hpa"
	DanglingPDB            Finding = "dangling-pdb"
	DanglingBinding        Finding = "dangling-binding"
	DanglingIngress        Finding = "dangling-ingress"
	UnreferencedConfigMap  Finding = "unreferenced-configmap"
	UnreferencedSecret     Finding = "unreferenced-secret"
	IdleWorkload           Finding = "idle-workload"
	EmptyNamespace         Finding = "empty-namespace"
	StuckTerminating       Finding = "stuck-terminating"
)

// A Leftover is one object that looks unused.
type Leftover struct {
	Resource        *policy.Resource
	Namespace, Name string
	UID             types.UID
	Created         time.Time
	Finding         Finding
	Reason          string
	// Manager is the deployment tool that would put it back, if any.
	Manager string
}

// A Search says where to look, and for what.
type Search struct {
	Source  source.Source
	Catalog source.Catalog
	// Namespace is empty for the whole cluster.
	Namespace string
	// Selector narrows what is reported, but not what counts as a use.
	Selector labels.Selector
	Now      time.Time
	MinAge   time.Duration
}

// A Result has the leftovers in no order.
type Result struct {
	Leftovers []Leftover
	// Sizes has that of every claim and volume.
	Sizes map[types.UID]resource.Quantity
	// Kept has the objects with a keep mark, each with that mark.
	Kept map[types.UID]string
	// Unread says why, for each resource or API group that could not be read.
	Unread map[string]error
	// Withheld are the findings that something unread could prove wrong. They are not reported.
	Withheld []Finding
}

// A candidate is a leftover unless something turns out to use it.
type candidate struct {
	Leftover
	// verdict runs once all is read. It returns the reason, or "" if the object is in use.
	verdict func() string
}

// A survey is one search's picture of the cluster. It holds names and labels, and no object.
type survey struct {
	Search

	mu         sync.Mutex
	candidates []*candidate
	usage      usage
	// present has the objects that another can point at, and listed the kinds that were read whole.
	present  map[address]bool
	listed   map[string]bool
	occupied map[string]bool
	sizes    map[types.UID]resource.Quantity
	kept     map[types.UID]string
	unread   map[string]error
	withheld map[Finding]bool
}

// Find lists every kind once.
func (search Search) Find(ctx context.Context) Result {
	s := &survey{
		Search: search, usage: newUsage(), present: map[address]bool{}, listed: map[string]bool{}, occupied: map[string]bool{},
		sizes: map[types.UID]resource.Quantity{}, kept: map[types.UID]string{}, unread: map[string]error{}, withheld: map[Finding]bool{},
	}
	s.noteUnreadGroups()
	// What can be named is read first, so that of all the words in the other objects only those names are kept.
	readers := s.readers(ctx)
	for _, first := range []bool{true, false} {
		parallel.Each(collect.Where(readers, func(r reader) bool { return r.first == first }), func(r reader) { s.read(ctx, r) })
	}
	open := collect.Where(s.candidates, func(c *candidate) bool { return !s.withheld[c.Finding] })
	parallel.Each(open, func(c *candidate) { c.Reason = c.verdict() })
	result := Result{Sizes: s.sizes, Kept: s.kept, Unread: s.unread, Withheld: slices.Sorted(maps.Keys(s.withheld))}
	for _, c := range open {
		if c.Reason != "" {
			result.Leftovers = append(result.Leftovers, c.Leftover)
		}
	}
	return result
}
