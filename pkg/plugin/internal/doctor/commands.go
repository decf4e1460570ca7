// Package doctor knows what each command needs. It checks that against a cluster, or writes it as RBAC.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/kube/rbac"
	"github.com/lxops/kubectl-lxops/internal/suggest"
	"github.com/lxops/kubectl-lxops/pkg/cleanup"
	"github.com/lxops/kubectl-lxops/pkg/inject"
)

// Options hold the flags that change what a command needs.
type Options struct {
	// Namespace is the current one. NamespaceGiven says that -n named it.
	Namespace                     string
	NamespaceGiven, AllNamespaces bool

	NodeCheckNamespace string
	SkipNodeCheck      bool
	// Waves, if enabled, make inject and uninject watch pods.
	Waves inject.Waves
	// Image is lxops's own. With one, a scan runs a pod for the platform.
	Image string
	// HistoryLimit, if above 0, makes a scan delete older ones. Benchmark chooses its rules.
	HistoryLimit int
	Benchmark    []string
	// Cleanup chooses the policies. Its namespaces are ignored.
	Cleanup cleanup.Options
	// Cluster returns the connection, from which cleanup learns custom kinds.
	Cluster func(context.Context) (*rest.Config, error)

	// Flags repeats the above as they were typed, each after a space, for advice that names a command.
	Flags string
}

// workloads is where inject and cleanup act. Empty means everywhere.
func (o Options) workloads() string {
	if o.AllNamespaces {
		return ""
	}
	return o.Namespace
}

// only returns the namespace to which -n narrows a command that would otherwise cover the cluster, or "".
func (o Options) only() string {
	if o.NamespaceGiven {
		return o.Namespace
	}
	return ""
}

// system is where lxops runs its own pods.
func (o Options) system() string { return cmp.Or(o.only(), kube.SystemNamespace) }

func (o Options) nodeCheck() string { return cmp.Or(o.NodeCheckNamespace, kube.SystemNamespace) }

// A Command is one way of running lxops.
type Command struct {
	Name  string
	needs func(context.Context, Options, needs) error
	// checks look for what no permission gives.
	checks []check
}

// Commands returns every command that uses a cluster.
func Commands() []Command {
	return []Command{
		{"inject", injectNeeds, []check{(*examiner).workloadSecurity}},
		{"inject --apply", injectApplyNeeds, []check{(*examiner).workloadSecurity, (*examiner).nodeCheckPlace}},
		{"uninject", injectNeeds, nil},
		{"lxcfs status", lxcfsLookNeeds, []check{(*examiner).hostPodPlace}},
		{"lxcfs verify", lxcfsLookNeeds, []check{(*examiner).hostPodPlace}},
		{"lxcfs repair", lxcfsRepairNeeds, []check{(*examiner).hostPodPlace, (*examiner).repairImage}},
		{"lxcfs install", lxcfsInstallNeeds, []check{(*examiner).hostPodPlace}},
		{"lxcfs uninstall", lxcfsUninstallNeeds, nil},
		{"admission policy --apply", policyNeeds(applyVerbs), []check{(*examiner).policyAPI}},
		{"admission policy --delete", policyNeeds(deleteVerbs), nil},
		{"admission webhook --apply", webhookApplyNeeds, []check{(*examiner).webhookPlace, (*examiner).image}},
		{"admission webhook --delete", webhookDeleteNeeds, nil},
		{"admission baseline --apply", baselineNeeds(applyVerbs), []check{(*examiner).baselineAPI}},
		{"admission baseline --delete", baselineNeeds(deleteVerbs), nil},
		{"scan", scanNeeds, []check{(*examiner).hostPodPlace}},
		{"scan results", scanResultsNeeds, nil},
		{"scan delete", scanDeleteNeeds, nil},
		{"scan accept", scanAcceptNeeds, nil},
		{"cleanup", cleanupNeeds, nil},
		{"cleanup suggest", suggestNeeds, nil},
		{"cleanup restore", restoreNeeds, nil},
		{"sync", syncNeeds("list"), []check{(*examiner).consul}},
		{"sync --watch", syncWatchNeeds, []check{(*examiner).consul}},
		{"sync purge", purgeNeeds, []check{(*examiner).consul}},
	}
}

// Names returns the commands' names.
func Names(commands []Command) []string {
	names := make([]string, len(commands))
	for i, c := range commands {
		names[i] = c.Name
	}
	return names
}

// Find returns the command of that name, or else those that begin with those words.
func Find(name string) ([]Command, error) {
	name = strings.Join(strings.Fields(name), " ")
	switch name {
	case "":
		return Commands(), nil
	case "uninject --apply":
		name = "uninject"
	case "scan list", "scan diff", "scan fix":
		name = "scan results"
	case "scan cronjob", "cleanup cronjob":
		return nil, errors.New(name + " only prints a job, with the rights that the job needs; to see whether you may apply them, pipe it to kubectl apply --dry-run=server -f -")
	case "cleanup history":
		return nil, errors.New("cleanup history reads only local files, so it needs no rights")
	}
	all := Commands()
	if i := slices.Index(Names(all), name); i >= 0 {
		return all[i : i+1], nil
	}
	if found := slices.DeleteFunc(Commands(), func(c Command) bool { return !strings.HasPrefix(c.Name, name+" ") }); len(found) > 0 {
		return found, nil
	}
	return nil, fmt.Errorf("doctor knows no command %q%s; it knows %s", name, suggest.Hint(name, Names(all)), strings.Join(Names(all), ", "))
}

func (c Command) needsWith(ctx context.Context, o Options) (needs, error) {
	n := needs{rbac.Rights{}}
	return n, c.needs(ctx, o, n)
}
