package source

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/policy"
)

// counting passes lists on, and fails the first with firstErr.
type counting struct {
	Source
	lists    atomic.Int32
	firstErr error
}

func (c *counting) List(ctx context.Context, query Query, each func([]byte) error) error {
	if c.lists.Add(1) == 1 && c.firstErr != nil {
		return c.firstErr
	}
	return c.Source.List(ctx, query, each)
}

func (c *counting) ListMetadata(ctx context.Context, resource policy.Resource, namespace string, each func(*metav1.PartialObjectMetadataList) error) error {
	c.lists.Add(1)
	return c.Source.ListMetadata(ctx, resource, namespace, each)
}

var (
	podResource    = policy.Resource{Version: "v1", Kind: "Pod", Name: "pods", Namespaced: true}
	secretResource = policy.Resource{Version: "v1", Kind: "Secret", Name: "secrets", Namespaced: true}
)

func onePodInShop(t *testing.T) *counting {
	t.Helper()
	files, err := load(t, `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}}`)
	if err != nil {
		t.Fatal(err)
	}
	return &counting{Source: files}
}

func TestSparingSkipsOnlyWhatIsKnownToBeEmpty(t *testing.T) {
	pods, secrets := Query{Resource: podResource, Namespace: "shop"}, Query{Resource: secretResource, Namespace: "shop"}
	for name, c := range map[string]struct {
		first, second  Query
		firstErr       error
		lists, objects int
	}{
		"an empty list":             {first: secrets, second: secrets, lists: 1},
		"empty in all namespaces":   {first: Query{Resource: secretResource}, second: secrets, lists: 1},
		"a list with an object":     {first: pods, second: pods, lists: 2, objects: 1},
		"a list that failed":        {first: pods, second: pods, firstErr: errors.New("refused"), lists: 2, objects: 1},
		"another kind":              {first: secrets, second: pods, lists: 2, objects: 1},
		"another namespace":         {first: Query{Resource: podResource, Namespace: "home"}, second: pods, lists: 2, objects: 1},
		"one namespace, then all":   {first: Query{Resource: podResource, Namespace: "home"}, second: Query{Resource: podResource}, lists: 2, objects: 1},
		"empty only for a selector": {first: Query{Resource: podResource, Namespace: "shop", LabelSelector: "app=web"}, second: pods, lists: 2, objects: 1},
		"empty only for a name":     {first: Query{Resource: podResource, Namespace: "shop", Name: "b"}, second: pods, lists: 2, objects: 1},
	} {
		from := onePodInShop(t)
		from.firstErr = c.firstErr
		spared, objects := Sparing(from), 0
		if err := spared.List(t.Context(), c.first, func([]byte) error { return nil }); !errors.Is(err, c.firstErr) {
			t.Fatalf("%s: %v", name, err)
		}
		err := spared.ListMetadata(t.Context(), c.second.Resource, c.second.Namespace, func(page *metav1.PartialObjectMetadataList) error {
			objects += len(page.Items)
			return nil
		})
		if lists := int(from.lists.Load()); err != nil || lists != c.lists || objects != c.objects {
			t.Errorf("%s: got %d lists, %d objects and %v; want %d and %d", name, lists, objects, err, c.lists, c.objects)
		}
	}
}

func TestSparingSharesAnEmptyListAmongReadersAtOneTime(t *testing.T) {
	from := onePodInShop(t)
	spared := Sparing(from)
	var readers sync.WaitGroup
	for range 10 {
		readers.Go(func() {
			if err := spared.List(t.Context(), Query{Resource: secretResource}, func([]byte) error { return errors.New("there is no Secret") }); err != nil {
				t.Error(err)
			}
		})
	}
	if readers.Wait(); from.lists.Load() != 1 {
		t.Errorf("got %d lists, want 1", from.lists.Load())
	}
}

func TestSparingLetsAReaderListTheKindThatItIsReading(t *testing.T) {
	spared, inner := Sparing(onePodInShop(t)), 0
	err := spared.ListMetadata(t.Context(), podResource, "", func(*metav1.PartialObjectMetadataList) error {
		return spared.List(t.Context(), Query{Resource: podResource}, func([]byte) error {
			inner++
			return nil
		})
	})
	if err != nil || inner != 1 {
		t.Errorf("got %d objects and %v, want 1", inner, err)
	}
}
