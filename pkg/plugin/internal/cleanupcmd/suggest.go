package cleanupcmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	humanize "k8s.io/apimachinery/pkg/util/duration"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/term"
	"github.com/lxops/kubectl-lxops/internal/words"
	"github.com/lxops/kubectl-lxops/pkg/cleanup"
	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/cli"
)

type suggestCommand struct {
	cli.Flow
	options       cleanup.SuggestOptions
	allNamespaces bool
	olderThan     time.Duration
	asOf          string
}

func newSuggestCommand(s *cli.Session) *cobra.Command {
	c := &suggestCommand{Flow: cli.Flow{Session: s}}
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Find what is worth cleaning up, and delete nothing",
		Long: `Find objects that nothing seems to use, and objects that a preset would delete. Each row gives the
reason, and a cleanup command that would remove the object.

A row marked "safe" shows an object whose work is over. Look into a row marked "check" before you remove
its object, because a program can use an object that nothing in the cluster names.`,
		Example: `  # Look through the whole cluster
  kubectl lxops cleanup suggest -A

  # Fail a job if a namespace has leftovers that are over a month old
  kubectl lxops cleanup suggest -n shop --older-than 30d --check`,
		Args: cli.NoArguments,
		RunE: s.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces, and at cluster-scoped objects")
	cli.AddSelectorFlag(cmd, &c.options.Selector, "selector", "l", "Report only the objects that have these labels")
	cli.AddDurationFlag(cmd, &c.olderThan, "older-than", cleanup.DefaultSuggestAge, "Report nothing younger than this; if given, it also replaces each preset's age")
	flags.StringVar(&c.asOf, "as-of", "", "Treat this as the current time: a time such as 2026-03-10T12:00:00Z, or an offset such as +3d")
	flags.BoolVar(&c.Check, "check", false, "Exit 2 if anything is found")
	c.AddContextsFlag(cmd)
	c.Output.Add(cmd, cli.FormatTable, cli.FormatWide, cli.FormatJSON, cli.FormatYAML, cli.FormatReport)
	return cmd
}

func (c *suggestCommand) run(cmd *cobra.Command, _ []string) cli.Outcome {
	var err error
	if c.options.AsOf, c.options.AsOfOffset, err = parseAsOf(c.asOf); err != nil {
		return cli.Failure(err)
	}
	if c.options.OlderThan = cli.IfGiven(cmd, "older-than", c.olderThan); !c.allNamespaces {
		c.Scope = cli.ByNamespace
	}
	return c.Run(cmd.Context(), c.suggest)
}

func (c *suggestCommand) suggest(ctx context.Context, cluster *cli.Cluster) (*cli.Plan, error) {
	config, err := cluster.Connect(ctx)
	if err != nil {
		return nil, err
	}
	options, where := c.options, fmt.Sprintf("on context %q", cluster.Name())
	if options.Context, options.NextFlags = cluster.Name(), cluster.Flags(); !c.allNamespaces {
		options.Namespace = cli.ByNamespace(cluster)
		where = fmt.Sprintf("in namespace %q %s", options.Namespace, where)
	}
	cluster.BeginStep("Looking for leftovers")
	report, err := cleanup.Suggest(ctx, config, options)
	if err != nil {
		return nil, err
	}
	if len(report.Items) == 0 {
		cluster.WarnOfMissingNamespace(ctx)
	}
	unproven := c.Check && len(report.Items) == 0 && isPartial(report) // A gate must not pass on what it could not see.
	return &cli.Plan{View: cli.View{
		Tables: func() []*term.Table { return []*term.Table{c.table(report)} }, Data: c.Output.Data(report),
		Warnings: slices.Concat(withheldWarning(report), report.Warnings), Errors: report.Errors,
		Summary: suggestSummary(report, where) + c.advice(report), Changes: len(report.Items), Outcome: cli.Outcome{Failed: len(report.Errors) > 0 || unproven},
	}}, nil
}

func (c *suggestCommand) table(report *cleanup.Suggestions) *term.Table {
	columns := func(cells ...string) []string {
		if c.Output.IsWide() {
			return cells
		}
		return slices.Delete(cells, 2, 3)
	}
	table := c.Output.NewTable(columns("NAMESPACE", "NAME", "APIVERSION", "FINDING", "CONFIDENCE", "AGE", "SIZE", "REASON", "NEXT")...)
	table.Beneath = 2
	for _, item := range report.Items {
		table.Add(columns(orNone(item.Namespace), nameOf(cleanup.Item{Kind: item.Kind, Name: item.Name}), item.APIVersion, item.Finding, string(item.Confidence),
			humanize.HumanDuration(report.AsOf.Sub(item.Created)), cmp.Or(item.Size, "-"), item.Reason, cmp.Or(item.Next, "-"))...)
	}
	return table
}

func withheldWarning(report *cleanup.Suggestions) []string {
	if len(report.Unchecked) == 0 {
		return nil
	}
	warning := "could not read " + words.Few(report.Unchecked, 8, ", ")
	if len(report.Withheld) > 0 {
		warning += ", so these were not looked for: " + strings.Join(report.Withheld, ", ")
	}
	return []string{warning}
}

func isPartial(report *cleanup.Suggestions) bool {
	return len(report.Unchecked)+len(report.Warnings)+len(report.Errors) > 0
}

// advice says what to try after a search that found nothing.
func (c *suggestCommand) advice(report *cleanup.Suggestions) string {
	switch {
	case len(report.Items) > 0:
	case c.allNamespaces && slices.Contains(report.Unchecked, "pods"):
		return " Without -A, it needs rights in only one namespace."
	case c.options.OlderThan == nil && !isPartial(report):
		return " To include newer objects, give --older-than 0."
	}
	return ""
}

func suggestSummary(report *cleanup.Suggestions, where string) string {
	partial := ""
	switch {
	case len(report.Items) == 0 && isPartial(report):
		return fmt.Sprintf("Not everything %s could be checked, so there may be leftovers.", where)
	case len(report.Items) == 0:
		return fmt.Sprintf("Found no leftover older than %s %s.", report.OlderThan, where)
	case isPartial(report):
		partial = " Not everything could be checked."
	}
	safe := collect.Count(report.Items, func(item *cleanup.Suggestion) bool { return item.Confidence == cleanup.Safe })
	summary := fmt.Sprintf("Found %s on context %q: %d safe to remove, %d to check", words.Count(len(report.Items), "leftover"), report.Context, safe, len(report.Items)-safe)
	var storage resource.Quantity
	for _, item := range report.Items {
		if size, err := resource.ParseQuantity(item.Size); err == nil {
			storage.Add(size)
		}
	}
	if !storage.IsZero() {
		summary += ", with " + storage.String() + " of storage"
	}
	return summary + ". Nothing was deleted." + partial
}
