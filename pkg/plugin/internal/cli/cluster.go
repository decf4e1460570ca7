package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lxops/kubectl-lxops/internal/duration"
	"github.com/lxops/kubectl-lxops/internal/escape"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/suggest"
	"github.com/lxops/kubectl-lxops/internal/term"
)

// A Cluster is the target of a command, as the connection flags describe it. Nothing is loaded until it is asked for.
type Cluster struct {
	flags   *genericclioptions.ConfigFlags
	console *term.Console
	pool    kube.Pool
	// contact is set once the server has answered.
	contact kube.Contact
	// bar shows the step that is running.
	bar atomic.Pointer[term.Progress]

	// contexts is --contexts. With any, this is no target itself, and stands for those that Session.clusters makes.
	contexts []string
	// member is nil unless this is one of those.
	member *member
}

// maxSkew is how far the local clock may be from the server's without a warning.
const maxSkew = time.Minute

// Connect returns the configuration of a server that answers and accepts the user's credentials.
func (c *Cluster) Connect(ctx context.Context) (*rest.Config, error) {
	config, err := c.RESTConfig()
	if err != nil {
		return nil, err
	}
	if c.member != nil {
		return config, c.member.unreachable // It was tried with the others.
	}
	contact, err := kube.Ping(ctx, config)
	if err == nil {
		c.setContact(contact)
	}
	return config, err
}

func (c *Cluster) setContact(contact kube.Contact) {
	c.contact = contact
	if ahead := contact.Ahead; ahead.Abs() > maxSkew {
		direction := "behind"
		if ahead < 0 {
			direction = "ahead of"
		}
		c.console.Warnf("this machine's clock is %s %s that of context %q; lxops goes by the API server's", duration.Format(ahead.Abs().Round(time.Minute)), direction, c.Name())
	}
}

// Age returns how long ago something happened, by the server's clock.
func (c *Cluster) Age(since time.Time) time.Duration { return time.Since(since) + c.contact.Ahead }

// Clients connects, for a command that needs no engine of its own.
func (c *Cluster) Clients(ctx context.Context) (*kube.Clients, error) {
	config, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return kube.NewClients(config)
}

// RESTConfig returns the configuration without trying it.
func (c *Cluster) RESTConfig() (*rest.Config, error) {
	config, err := c.flags.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) || err == nil && c.fellBackToLocalhost(config) {
		return nil, c.noClusterError()
	}
	if err != nil {
		return nil, c.kubeconfigError(err)
	}
	config.UserAgent = kube.UserAgent()
	config.WarningHandler = apiWarnings{c}
	c.pool.Join(config)
	return config, nil
}

// fellBackToLocalhost spots client-go's guess of localhost:8080, where anything may be listening.
func (c *Cluster) fellBackToLocalhost(config *rest.Config) bool {
	if config.Host != clientcmd.ClusterDefaults.Server || *c.flags.APIServer != "" {
		return false
	}
	raw, err := c.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return true
	}
	name := *c.flags.ClusterName
	if current := raw.Contexts[c.Name()]; name == "" && current != nil {
		name = current.Cluster
	}
	return raw.Clusters[name] == nil || raw.Clusters[name].Server == ""
}

func (c *Cluster) kubeconfigError(cause error) error {
	raw, err := c.flags.ToRawKubeConfigLoader().RawConfig()
	if name := cmp.Or(*c.flags.Context, raw.CurrentContext); err == nil && name != "" && raw.Contexts[name] == nil {
		hint := suggest.Hint(name, slices.Collect(maps.Keys(raw.Contexts)))
		return fmt.Errorf("the context %q does not exist%s; see kubectl config get-contexts", name, hint)
	}
	return fmt.Errorf("cannot use the kubeconfig: %w", cause)
}

func (c *Cluster) noClusterError() error {
	raw, err := c.flags.ToRawKubeConfigLoader().RawConfig()
	switch {
	case err != nil || len(raw.Contexts) == 0:
		return errors.New("no kubeconfig was found: set KUBECONFIG or pass --kubeconfig")
	case raw.Contexts[c.Name()] == nil:
		return errors.New("the kubeconfig has no current context: pass --context, or run kubectl config use-context")
	}
	return fmt.Errorf("context %q names no server: mend it in the kubeconfig, or pass another --context", c.Name())
}

// Name is what plans call the cluster. Where flags override the context's server, it says so.
func (c *Cluster) Name() string {
	name := *c.flags.Context
	if raw, err := c.flags.ToRawKubeConfigLoader().RawConfig(); name == "" && err == nil {
		name = raw.CurrentContext
	}
	switch {
	case *c.flags.APIServer != "":
		return kube.Address(*c.flags.APIServer)
	case *c.flags.ClusterName != "":
		return "cluster " + *c.flags.ClusterName
	case name == "":
		return "in-cluster"
	}
	return name
}

// Namespace returns the current namespace, and whether -n named it. It needs no kubeconfig.
func (c *Cluster) Namespace() (name string, explicit bool, err error) {
	name, explicit, err = c.flags.ToRawKubeConfigLoader().Namespace()
	if clientcmd.IsEmptyConfig(err) || err != nil && c.IsFleet() {
		return "default", false, nil
	}
	if err != nil {
		return "", false, c.kubeconfigError(err)
	}
	return name, explicit, nil
}

// GivenNamespace is the value of -n, or empty.
func (c *Cluster) GivenNamespace() string { return *c.flags.Namespace }

// WarnOfMissingNamespace explains an empty result, which a slip in -n also gives.
// A user who may not read the Namespace gets no warning.
func (c *Cluster) WarnOfMissingNamespace(ctx context.Context) {
	name := c.GivenNamespace()
	if name == "" {
		return
	}
	clients, err := c.Clients(ctx)
	if err == nil {
		_, err = clients.Core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		c.Warnf("there is no namespace %q: check -n and --context", name)
	}
}

// Prefix starts a message that would otherwise not say which of several clusters it is about.
func (c *Cluster) Prefix() string {
	if c.member == nil {
		return ""
	}
	return Member{Context: c.Name()}.Prefix()
}

// Warnf prints a warning about this cluster at once.
func (c *Cluster) Warnf(format string, args ...any) {
	c.console.Warnf("%s%s", c.Prefix(), fmt.Sprintf(format, args...))
}

// Notef prints a line about this cluster at once.
func (c *Cluster) Notef(format string, args ...any) {
	c.console.Notef("%s", escape.Line(c.Prefix()+fmt.Sprintf(format, args...)))
}

// BeginStep starts a new progress bar, which Progress then moves.
func (c *Cluster) BeginStep(label string) {
	c.EndStep()
	if c.member == nil {
		c.bar.Store(c.console.Progress(label, 0))
		return
	}
	bar := c.console.Progress(c.Name()+": "+label, c.member.position)
	bar.ShowIfSlow()
	c.bar.Store(bar)
}

// Progress is the callback for an engine's options.
func (c *Cluster) Progress(done, total int) {
	if bar := c.bar.Load(); bar != nil {
		bar.Set(done, total)
	}
}

// EndStep removes the bar, as must be done before results are printed.
func (c *Cluster) EndStep() {
	if bar := c.bar.Swap(nil); bar != nil {
		bar.Done()
	}
}

// OwnNamespace is where lxops keeps its own objects. It ignores the context's namespace.
func (c *Cluster) OwnNamespace() string { return cmp.Or(*c.flags.Namespace, kube.SystemNamespace) }

// apiWarnings prints the API server's warnings, as kubectl does.
type apiWarnings struct{ cluster *Cluster }

func (w apiWarnings) HandleWarningHeader(code int, _, text string) {
	const persistentWarning = 299
	if code == persistentWarning && text != "" {
		w.cluster.Warnf("%s", text)
	}
}

// Flags returns, each after a space, the flags with which a suggested command reaches this cluster. It leaves out credentials.
func (c *Cluster) Flags() (text string) {
	f := c.flags
	for _, flag := range []struct {
		name  string
		value *string
	}{{"kubeconfig", f.KubeConfig}, {"context", f.Context}, {"cluster", f.ClusterName}, {"server", f.APIServer}, {"user", f.AuthInfoName}, {"as", f.Impersonate}} {
		if *flag.value != "" {
			text += " --" + flag.name + " " + escape.Shell(*flag.value)
		}
	}
	return text
}
