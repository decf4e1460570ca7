package kube

import (
	"net/http"
	"sync"

	"k8s.io/client-go/rest"
)

// A Pool holds the open connections to one server, so that a run pays for one handshake however many clients it builds.
// client-go's own cache forgets a connection that nothing holds, and takes none that goes through a proxy-url.
type Pool struct {
	once  sync.Once
	first http.RoundTripper
}

// Join makes the clients of config, and of its copies, use the pool. All must have the same certificates and proxy.
func (p *Pool) Join(config *rest.Config) {
	config.Wrap(func(own http.RoundTripper) http.RoundTripper {
		p.once.Do(func() { p.first = own })
		return p.first
	})
}
