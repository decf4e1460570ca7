// Package kube holds what every engine needs to talk to an API server.
package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/lxops/kubectl-lxops/internal/version"
)

const (
	// FieldManager names lxops on every write.
	FieldManager = "kubectl-lxops"
	// ManagedByLabel, with the value ManagedBy, marks what lxops creates for itself.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	// ManagedBy is the value of ManagedByLabel.
	ManagedBy = "lxops"
	// SystemNamespace is where lxops runs its pods unless it is told otherwise.
	SystemNamespace = "lxops-system"
	// APIVersion is that of every report.
	APIVersion = "lxops.io/v1"
)

// Clients share one connection. They have no rate limit of their own, so callers bound their workers.
type Clients struct {
	Config *rest.Config
	// HTTP builds further typed clients on the same connection: NewForConfigAndClient(Config, HTTP).
	HTTP     *http.Client
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	Core     corev1client.CoreV1Interface
	// REST reaches any path, in JSON: REST.Get().AbsPath(path).
	REST rest.Interface
	// Discovery is cached for this run only. A cache on disk could hide a kind that is hours old.
	Discovery discovery.CachedDiscoveryInterfaceWithContext
	Mapper    *restmapper.DeferredDiscoveryRESTMapper

	clock clock
}

// NewClients builds the clients without contacting the server.
func NewClients(config *rest.Config) (*Clients, error) {
	config = rest.CopyConfig(config)
	if config.QPS == 0 {
		config.QPS = -1
	}
	if config.UserAgent == "" {
		config.UserAgent = UserAgent()
	}
	root, _, err := rest.DefaultServerUrlFor(config)
	if err != nil { // Its text would quote a password.
		return nil, fmt.Errorf("%q is not an API server's address: write a URL or HOST:PORT", Address(config.Host))
	}
	// The deadline is for each try, and runs below the credential plugin, which may wait for a browser.
	timeout := config.Timeout
	config.Timeout = 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return deadlineTransport{next, timeout} })
	authenticated, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig's credentials: %w", err)
	}

	c := &Clients{Config: config}
	c.HTTP = &http.Client{Transport: &connection{next: authenticated, root: root, clock: &c.clock}}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, c.HTTP); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, c.HTTP); err != nil {
		return nil, err
	}
	if c.Core, err = corev1client.NewForConfigAndClient(config, c.HTTP); err != nil {
		return nil, err
	}
	direct, err := discovery.NewDiscoveryClientForConfigAndClient(config, c.HTTP)
	if err != nil {
		return nil, err
	}
	c.REST = direct.RESTClient()
	c.Discovery = memory.NewMemCacheClientWithContext(direct)
	c.Mapper = restmapper.NewDeferredDiscoveryRESTMapperWithContext(c.Discovery)
	return c, nil
}

// Address returns a server's address without the user and password that it may hold.
func Address(host string) string {
	at := strings.LastIndexByte(host, '@')
	if parsed, err := url.Parse(host); at < 0 || err == nil && parsed.Host != "" && parsed.User == nil {
		return host
	}
	if scheme, _, found := strings.Cut(host[:at], "://"); found {
		return scheme + "://" + host[at+1:]
	}
	return host[at+1:]
}

// UserAgent identifies this build in the server's audit log.
func UserAgent() string { return "kubectl-lxops/" + version.String() }

// ClusterID returns the UID of the Namespace kube-system, which lasts as long as the cluster.
func (c *Clients) ClusterID(ctx context.Context) (string, error) {
	id, err := clusterID(ctx, c.Core.RESTClient().Get())
	return id, Explain(err)
}

func clusterID(ctx context.Context, get *rest.Request) (string, error) {
	var namespace corev1.Namespace
	err := get.Resource("namespaces").Name(metav1.NamespaceSystem).Do(ctx).Into(&namespace)
	return string(namespace.UID), err
}

// Mappings returns the versions in which a kind is served, the preferred one first. It fails with
// a NoMatch error only if the kind is known to be absent: the Mapper also gives one when its group's discovery failed.
func (c *Clients) Mappings(ctx context.Context, kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	mappings, err := c.Mapper.RESTMappingsWithContext(ctx, kind, versions...)
	if meta.IsNoMatchError(err) {
		_, _, partial := c.Discovery.ServerGroupsAndResourcesWithContext(ctx)
		failed, _ := discovery.GroupDiscoveryFailedErrorGroups(partial)
		for version, cause := range failed {
			if version.Group == kind.Group {
				return nil, fmt.Errorf("cannot tell whether the cluster serves %s: %w", kind, Explain(cause))
			}
		}
	}
	return mappings, Explain(err)
}

// KeepKey is the label or annotation that protects an object from a cleanup.
const KeepKey = "lxops.io/keep"
