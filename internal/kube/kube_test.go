package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func serve(t *testing.T, handler http.HandlerFunc) *rest.Config {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func TestRetries(t *testing.T) {
	for _, test := range []struct {
		method           string
		status, requests int
	}{
		{http.MethodDelete, http.StatusTooManyRequests, 3},
		{http.MethodGet, http.StatusInternalServerError, 3},
		{http.MethodDelete, http.StatusInternalServerError, 1},
		{http.MethodGet, http.StatusForbidden, 1},
	} {
		bodies := make(chan string, 10)
		clients, err := NewClients(serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if bodies <- string(body); len(bodies) < 3 {
				w.WriteHeader(test.status)
			}
		}))
		if err != nil {
			t.Fatal(err)
		}
		err = clients.REST.Verb(test.method).AbsPath("/x").Body([]byte("preconditions")).Do(t.Context()).Error()
		if len(bodies) != test.requests || (err == nil) != (test.requests == 3) {
			t.Errorf("%+v: %d requests, %v", test, len(bodies), err)
		}
		for range len(bodies) {
			if body := <-bodies; body != "preconditions" {
				t.Errorf("%+v: a request had the body %q", test, body)
			}
		}
	}
}

func TestEachPageAfterAnExpiredToken(t *testing.T) {
	for resume, want := range map[string][]string{"newer": {"", "newer"}, "": {""}, "old": {""}} {
		var seen []string
		list := func(_ context.Context, options metav1.ListOptions) (*metav1.List, error) {
			page := &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: options.Continue}}
			switch options.Continue {
			case "":
				page.Continue = "old"
			case "old":
				expired := apierrors.NewResourceExpired("too old")
				expired.ErrStatus.Continue = resume
				return nil, expired
			}
			return page, nil
		}
		err := EachPage(t.Context(), metav1.ListOptions{}, list, func(page *metav1.List) error {
			seen = append(seen, page.ResourceVersion)
			return nil
		})
		if !slices.Equal(seen, want) || (err == nil) != (resume == "newer") {
			t.Errorf("resuming at %q: saw %q, %v", resume, seen, err)
		}
	}
}

func TestPing(t *testing.T) {
	answering := func(status int) *rest.Config {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
	}
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	silent.Timeout = 50 * time.Millisecond
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()

	for config, want := range map[*rest.Config]string{
		answering(http.StatusUnauthorized): "rejected your credentials",
		answering(http.StatusNotFound):     "does not answer as a working API server",
		silent:                             "cannot reach the API server at " + silent.Host,
		{Host: closed.URL}:                 "cannot reach the API server at " + closed.URL,
		{Host: untrusted.URL}:              "cannot trust the API server",
	} {
		if _, err := Ping(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Ping(t.Context(), answering(http.StatusForbidden)); err != nil {
		t.Errorf("a server that hides its version is still there, but got %v", err)
	}
}

func TestClientsOfOnePoolShareAConnection(t *testing.T) {
	// client-go caches no transport that has a proxy function, whatever that returns.
	direct := func(*http.Request) (*url.URL, error) { return nil, nil }
	for name, proxy := range map[string]func(*http.Request) (*url.URL, error){"no proxy": nil, "a proxy-url": direct} {
		callers := make(chan string, 2)
		server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { callers <- r.RemoteAddr }))
		t.Cleanup(server.Close)
		var pool Pool
		for range cap(callers) {
			runtime.GC()
			config := &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, Proxy: proxy}
			pool.Join(config)
			if _, err := Ping(t.Context(), config); err != nil {
				t.Fatal(err)
			}
		}
		if first, second := <-callers, <-callers; first != second {
			t.Errorf("with %s, the requests came from %s and %s, so the second paid for a new handshake", name, first, second)
		}
	}
}

func TestTheFirstRequestSoonGivesUpOnAServerThatKeepsAskingForTime(t *testing.T) {
	for name, first := range map[string]func(context.Context, *rest.Config) (Contact, error){"Ping": Ping, "Meet": Meet} {
		var requests atomic.Int32
		_, err := first(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Retry-After", "0")
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"ServiceUnavailable","code":503}`)
		}))
		if err == nil || requests.Load() != 3 {
			t.Errorf("%s: got %v after %d requests, want an error after 3", name, err, requests.Load())
		}
	}
}

func TestMeetLearnsWhichClusterItIsInOneRequest(t *testing.T) {
	for _, c := range []struct {
		status   int
		body, id string
		fails    bool
	}{
		{http.StatusOK, `{"apiVersion":"v1","kind":"Namespace","metadata":{"uid":"u1"}}`, "u1", false},
		{http.StatusForbidden, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","code":403}`, "", false},
		{http.StatusNotFound, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"NotFound","code":404}`, "", false},
		{http.StatusNotFound, "404 page not found", "", true},
		{http.StatusUnauthorized, "", "", true},
	} {
		var requests atomic.Int32
		found, err := Meet(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		}))
		if found.ClusterID != c.id || (err != nil) != c.fails || !c.fails && requests.Load() != 1 {
			t.Errorf("%d %s: got %q and %v after %d requests", c.status, c.body, found.ClusterID, err, requests.Load())
		}
	}
}

func TestExplainAdvisesOnceAndKeepsTheCause(t *testing.T) {
	pods := metav1.SchemeGroupVersion.WithResource("pods").GroupResource()
	err := Explain(Explain(apierrors.NewForbidden(pods, "", errors.New(`User "ci" cannot list resource "pods"`))))
	if strings.Count(err.Error(), "kubectl lxops doctor") != 1 || !apierrors.IsForbidden(err) {
		t.Errorf("got %v", err)
	}
	admission := apierrors.NewForbidden(pods, "web", errors.New("violates PodSecurity"))
	if err := Explain(admission); err.Error() != admission.Error() {
		t.Errorf("an admission refusal became %v", err)
	}
}
