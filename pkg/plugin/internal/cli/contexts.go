package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/glob"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/parallel"
	"github.com/lxops/kubectl-lxops/internal/suggest"
)

// A member is what a Cluster has as one of several.
type member struct {
	position    int
	unreachable error
	address     string
	// sameAs names the later contexts that it stands for.
	sameAs []string
}

// overrides are the flags that would give every context the same connection.
var overrides = []string{
	"context", "cluster", "user", "server", "token", "username", "password", "client-certificate", "client-key",
	"certificate-authority", "insecure-skip-tls-verify", "tls-server-name",
}

// AddContextsFlag lets the command's flow run on several clusters.
func (s *Session) AddContextsFlag(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.Cluster.contexts, "contexts", nil, "Run on these contexts of the kubeconfig, in this order: names, or globs such as 'prod-*'")
	CompleteFlag(cmd, "contexts", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := s.Cluster.contextNames() // A broken file has no names.
		for i := range names {
			names[i] = typed[:strings.LastIndex(typed, ",")+1] + names[i]
		}
		return WithPrefix(names, typed), cobra.ShellCompDirectiveNoFileComp
	})
}

// RefuseContexts gives a command that works on one cluster a hidden --contexts, so that it can say why it takes none.
func RefuseContexts(cmd *cobra.Command, why string) {
	cmd.Flags().StringSlice("contexts", nil, why)
	_ = cmd.Flags().MarkHidden("contexts")
}

func validateContexts(cmd *cobra.Command) error {
	flag := cmd.Flags().Lookup("contexts")
	switch {
	case flag == nil || !flag.Changed:
		return nil
	case flag.Hidden:
		return errors.New(flag.Usage)
	}
	if name := FirstGiven(cmd, overrides...); name != "" {
		return fmt.Errorf("--%s cannot be used with --contexts: each context keeps its own connection and credentials", name)
	}
	return nil
}

// FirstGiven returns the first of these flags that the user gave, or "".
func FirstGiven(cmd *cobra.Command, flags ...string) string {
	return cmp.Or(collect.Where(flags, cmd.Flags().Changed)...)
}

// IsFleet reports whether the user asked for several clusters, even if only one fits.
func (c *Cluster) IsFleet() bool { return len(c.contexts) > 0 }

// UseContexts stands in for --contexts, unless the command line chooses a cluster itself.
func (c *Cluster) UseContexts(cmd *cobra.Command, names []string) {
	if !c.IsFleet() && FirstGiven(cmd, overrides...) == "" {
		c.contexts = names
	}
}

func (c *Cluster) contextNames() ([]string, error) {
	raw, err := c.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

// members makes a Cluster of each context that --contexts names.
func (c *Cluster) members() (members []*Cluster, err error) {
	known, err := c.contextNames()
	if err != nil {
		return nil, err
	}
	for _, pattern := range c.contexts {
		fitting := []string{pattern}
		if !slices.Contains(known, pattern) {
			fitting = collect.Where(known, func(name string) bool { return glob.Match(pattern, name) })
		}
		if len(fitting) == 0 {
			return nil, fmt.Errorf("--contexts: no context fits %q%s; see kubectl config get-contexts", pattern, suggest.Hint(pattern, known))
		}
		for _, name := range fitting {
			if !slices.ContainsFunc(members, func(m *Cluster) bool { return m.Name() == name }) {
				members = append(members, c.inContext(name, len(members)))
			}
		}
	}
	return members, nil
}

func (c *Cluster) inContext(name string, position int) *Cluster {
	given, own := c.flags, genericclioptions.NewConfigFlags(true)
	own.Context, own.KubeConfig, own.Namespace, own.Timeout, own.DisableCompression = &name, given.KubeConfig, given.Namespace, given.Timeout, given.DisableCompression
	own.Impersonate, own.ImpersonateUID, own.ImpersonateGroup, own.ImpersonateUserExtra = given.Impersonate, given.ImpersonateUID, given.ImpersonateGroup, given.ImpersonateUserExtra
	return &Cluster{flags: own, console: c.console, member: &member{position: position}}
}

// meet connects to a member, and finds out which cluster it is.
func (c *Cluster) meet(ctx context.Context) {
	c.BeginStep("Connecting")
	defer c.EndStep()
	config, err := c.RESTConfig()
	var contact kube.Contact
	if err == nil {
		contact, err = kube.Meet(ctx, config)
	}
	if c.member.unreachable = err; err == nil {
		c.member.address = kube.Address(config.Host)
		c.setContact(contact)
	}
}

func (c *Cluster) isSameCluster(other *Cluster) bool {
	switch {
	case c.member.unreachable != nil || other.member.unreachable != nil:
		return false
	case c.contact.ClusterID != "" && other.contact.ClusterID != "":
		return c.contact.ClusterID == other.contact.ClusterID
	}
	return c.member.address == other.member.address
}

// clusters returns the targets of a run. Of the contexts that have one cluster and the same scope, it keeps the first.
func (c *Cluster) clusters(ctx context.Context, scope func(*Cluster) string) (distinct []*Cluster, err error) {
	if !c.IsFleet() {
		return []*Cluster{c}, nil
	}
	members, err := c.members()
	parallel.Each(members, func(m *Cluster) { m.meet(ctx) })
	for _, m := range members {
		i := slices.IndexFunc(distinct, func(first *Cluster) bool {
			return first.isSameCluster(m) && (scope == nil || scope(first) == scope(m))
		})
		if i < 0 {
			distinct = append(distinct, m)
			continue
		}
		distinct[i].member.sameAs = append(distinct[i].member.sameAs, m.Name())
		m.Warnf("it would do the same work on the same cluster as context %q, so that runs once", distinct[i].Name())
	}
	return distinct, err
}

// ByNamespace is the Scope of a command that works in the current namespace.
func ByNamespace(c *Cluster) string {
	name, _, _ := c.Namespace() // A context with no namespace to tell has failed to connect.
	return name
}

// ByUser is the Scope of a command whose answer also depends on who asks.
func ByUser(c *Cluster) string {
	raw, _ := c.flags.ToRawKubeConfigLoader().RawConfig()
	return ByNamespace(c) + "/" + raw.Contexts[c.Name()].AuthInfo
}
