package source

import (
	"cmp"
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/policy"
)

// Sparing returns a source that asks only once for a list that is empty, as those of most kinds are.
// It never sees an object that arrives in such a list later, so no delete may rely on it.
func Sparing(from Source) Source { return &sparing{Source: from, firsts: map[listKey]*firstList{}} }

type sparing struct {
	Source

	mu     sync.Mutex
	firsts map[listKey]*firstList
}

type listKey struct {
	resource  schema.GroupVersionResource
	namespace string
}

// A firstList is the first request for all objects of a kind. empty may be read once known is closed.
type firstList struct {
	known chan struct{}
	once  sync.Once
	empty bool
}

func (f *firstList) settle(empty bool) {
	f.once.Do(func() {
		f.empty = empty
		close(f.known)
	})
}

func (s *sparing) List(ctx context.Context, query Query, each func([]byte) error) error {
	return s.list(query, func(sawObject func()) error {
		return s.Source.List(ctx, query, func(object []byte) error {
			sawObject()
			return each(object)
		})
	})
}

func (s *sparing) ListMetadata(ctx context.Context, resource policy.Resource, namespace string, each func(*metav1.PartialObjectMetadataList) error) error {
	return s.list(Query{Resource: resource, Namespace: namespace}, func(sawObject func()) error {
		return s.Source.ListMetadata(ctx, resource, namespace, func(page *metav1.PartialObjectMetadataList) error {
			if len(page.Items) > 0 {
				sawObject()
			}
			return each(page)
		})
	})
}

// list waits for an earlier list that covers the query, but only until that has its first object.
func (s *sparing) list(query Query, send func(sawObject func()) error) error {
	own, earlier := s.join(query)
	if earlier != nil {
		if <-earlier.known; earlier.empty {
			return nil
		}
	}
	err := send(func() { own.settle(false) })
	own.settle(err == nil)
	return err
}

// join lets later lists go by this one if it is the first, and no selector or name narrows it.
func (s *sparing) join(query Query) (own, earlier *firstList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own, key := &firstList{known: make(chan struct{})}, listKey{query.Resource.GVR(), query.Namespace}
	earlier = cmp.Or(s.firsts[key], s.firsts[listKey{key.resource, metav1.NamespaceAll}])
	if earlier == nil && query.LabelSelector == "" && query.Name == "" {
		s.firsts[key] = own
	}
	return own, earlier
}
