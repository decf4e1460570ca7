package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func TestLaterClientsUseTheFirstRequestsConnection(t *testing.T) {
	callers := make(chan string, 2)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { callers <- r.RemoteAddr }))
	defer server.Close()
	t.Setenv("KUBECONFIG", os.DevNull)
	cluster := NewSession(genericiooptions.NewTestIOStreamsDiscard()).Cluster
	cluster.flags.APIServer, cluster.flags.Insecure, cluster.flags.BearerToken = &server.URL, new(true), new("token")
	for range cap(callers) {
		runtime.GC() // client-go forgets a connection that nothing holds.
		if _, err := cluster.Connect(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if first, second := <-callers, <-callers; first != second {
		t.Errorf("the requests came from %s and %s, so the second paid for a new handshake", first, second)
	}
}
