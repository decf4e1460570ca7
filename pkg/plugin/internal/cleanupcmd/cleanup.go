// Package cleanupcmd is `kubectl lxops cleanup`: its flags and its printers.
package cleanupcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/duration"
	"github.com/lxops/kubectl-lxops/internal/words"
	"github.com/lxops/kubectl-lxops/pkg/cleanup"
	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/cli"
)

type cleanupCommand struct {
	cli.Flow
	selection         selectionFlags
	options           cleanup.Options
	asOf              string
	explain           string
	metricsFile       string
	wait, printPolicy bool
	timeout           time.Duration

	stdin func() io.Reader
	// planned has the plans that were made, for the metrics.
	planned struct {
		sync.Mutex
		plans []*cleanup.Plan
	}
}

// New returns the command.
func New(s *cli.Session) *cobra.Command {
	c := &cleanupCommand{Flow: cli.Flow{Session: s}}
	cmd := &cobra.Command{
		Use:   "cleanup [TYPE/NAME...]",
		Short: "Find leftovers, and delete what you or Kyverno's policies select, with a backup",
		Long: `Delete the objects that a cleanup policy, a TTL label or your flags select. The command prints a plan,
which shows what else Kubernetes would delete with each object. Then it asks, writes a backup, and deletes.

By default it runs the Kyverno cleanup policies that are stored in the cluster, and deletes the objects
whose cleanup.kyverno.io/ttl label has expired. To run something else in their place, give -f, --policy,
--preset, --kind or TYPE/NAME.

A policy covers the namespaces that it selects, unless -n narrows it to one. Presets, --kind and TTL
labels cover the current namespace, or all namespaces with -A.

System objects stay, and so do objects with the label or annotation lxops.io/keep. An object also stays
if deleting it would delete one of those.`,
		Example: `  # Find what is worth cleaning up
  kubectl lxops cleanup suggest -A

  # See what the cluster's policies would delete
  kubectl lxops cleanup --dry-run

  # With no policy, delete week-old preview namespaces so that they can be brought back whole
  kubectl lxops cleanup --kind namespaces -l env=preview --older-than 7d --retain-volumes --encrypt-to "$(cat ~/.ssh/id_ed25519.pub)"

  # See everything that would be deleted with one object
  kubectl lxops cleanup deployment/web --dry-run -o wide

  # Run a policy from a file, in one namespace
  kubectl lxops cleanup -f old-jobs.yaml -n shop

  # Run a stored policy unattended, unless it selects more than expected
  kubectl lxops cleanup --policy shop/old-jobs --max-deletes 200 --yes

  # With no policy of your own, delete Jobs that finished over a month ago
  kubectl lxops cleanup --preset finished-jobs --older-than 30d -A

  # See why an object is, or is not, selected
  kubectl lxops cleanup -f old-jobs.yaml --explain job/migrate

  # Save a plan for review, then delete exactly what it lists
  kubectl lxops cleanup --dry-run -o json > plan.json
  kubectl lxops cleanup --plan plan.json

  # Clean up staging, and then each production cluster
  kubectl lxops cleanup --preset finished-jobs -A --contexts 'staging,prod-*'

  # Test a policy with no cluster
  kubectl lxops cleanup -f old-jobs.yaml --resources jobs.yaml --as-of 2026-03-10T12:00:00Z --dry-run`,
		Args: objectsOrCommand,
		RunE: s.Runs(c.run),
	}
	c.addFlags(cmd)
	cmd.AddCommand(newSuggestCommand(s), newPresetsCommand(s), newRestoreCommand(s), newHistoryCommand(s), newCronJobCommand(s))
	return cmd
}

func (c *cleanupCommand) addFlags(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &c.options
	c.selection.add(cmd, o)
	flags.StringVar(&o.PlanFile, "plan", "", "Delete the objects in this plan, saved from --dry-run -o json, except those that have changed")
	flags.StringVar(&c.explain, "explain", "", "Show why this TYPE/NAME is or is not selected, and change nothing")
	flags.StringVar(&c.metricsFile, "metrics-file", "", "Write the run's counters to this file, in Prometheus's text format")
	flags.StringSliceVar(&o.ResourceFiles, "resources", nil, "Read objects from this file or folder instead of a cluster (needs --dry-run)")
	flags.StringVar(&c.asOf, "as-of", "", "Treat this as the current time: a time such as 2026-03-10T12:00:00Z, or an offset such as +3d (needs --dry-run)")
	flags.BoolVar(&c.printPolicy, "print-policy", false, "Print a policy that selects what --kind selects, and change nothing")
	flags.StringSliceVarP(&o.LabelColumns, "label-columns", "L", nil, "Show this label in a column of its own")
	flags.BoolVar(&c.wait, "wait", false, "Wait until the objects and their dependents are gone")
	cli.AddDurationFlag(cmd, &c.timeout, "timeout", 5*time.Minute, "How long --wait waits")
	c.AddContextsFlag(cmd)
	c.AddChangeFlags(cmd, "Print the plan and change nothing; with =server, the server also tries each delete")
	flags.StringVar(&o.Backup, "backup", "", "Write the backup to this new file; with --contexts, name a folder (default: your state folder)")
	c.Output.Add(cmd, cli.FormatTable, cli.FormatWide, cli.FormatName, cli.FormatJSON, cli.FormatYAML, cli.FormatReport, cli.FormatMarkdown)
}

// complete turns the flags into options, and refuses bad ones before anything connects.
func (c *cleanupCommand) complete(cmd *cobra.Command) error {
	o := &c.options
	err := c.selection.complete(cmd, c.Session, o)
	if err != nil {
		return err
	}
	o.DryRun = c.IsDryRun() || c.explain != "" || c.printPolicy
	o.IdentifyCluster = o.DryRun && slices.Contains([]string{cli.FormatJSON, cli.FormatYAML, cli.FormatReport}, c.Output.Format)
	if o.AsOf, o.AsOfOffset, err = parseAsOf(c.asOf); err != nil {
		return err
	}
	if c.wait {
		o.Wait = c.timeout
	}
	if cmd.Flags().Changed("timeout") && o.Wait == 0 {
		return errors.New("--timeout needs --wait, and must be above 0")
	}
	if err := cmp.Or(o.Validate(), c.checkCombinations()); err != nil {
		return err
	}
	c.stdin = c.SharedStdin(cmd.Context())
	if err := c.completeFleet(cmd); err != nil {
		return err
	}
	// A cluster that waits for others has grown old by its turn, so it is searched for dependents again.
	o.Unattended = c.Yes && !c.Cluster.IsFleet()
	return nil
}

func (c *cleanupCommand) checkCombinations() error {
	switch {
	case c.offline() && c.DryRun == cli.DryRunServer:
		return errors.New("--dry-run=server needs a server, and --resources stands in for one; use --dry-run")
	case c.explain != "" && (c.DryRun == cli.DryRunServer || c.Output.Format == cli.FormatName || c.Output.Format == cli.FormatMarkdown):
		return errors.New("--explain cannot be used with --dry-run=server, -o name or -o markdown")
	case c.printPolicy && (len(c.options.Kinds) == 0 || len(c.options.Objects)+len(c.options.PolicyFiles)+len(c.options.Policies)+len(c.options.Presets) > 0):
		return errors.New("--print-policy needs --kind, and cannot be used with -f, --policy, --preset or TYPE/NAME; to print a preset, run cleanup presets NAME")
	case c.metricsFile != "" && c.options.DryRun:
		return errors.New("--metrics-file counts real deletes, and a dry run writes nothing; leave one of them out")
	case c.metricsFile != "" && c.options.Backup != "" && filepath.Clean(c.metricsFile) == filepath.Clean(c.options.Backup):
		return errors.New("--metrics-file would replace the backup; choose another file")
	case c.metricsFile != "":
		return cli.CheckMetricsFile(c.metricsFile)
	}
	return nil
}

// parseAsOf takes a time, or a signed duration from now.
func parseAsOf(text string) (at time.Time, offset time.Duration, err error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil || text == "" {
			return at, 0, nil
		}
	}
	if offset, err = duration.Parse(strings.TrimPrefix(text, "+")); err != nil || !strings.ContainsAny(text[:1], "+-") {
		err = fmt.Errorf("--as-of must be a time such as 2026-03-10T12:00:00Z, a date, or a time from now such as +3d, but is %q", text)
	}
	return at, offset, err
}

// objectsOrCommand takes a word with no slash for a misspelt command.
func objectsOrCommand(cmd *cobra.Command, args []string) error {
	if err := cli.DetachedDryRunValue(cmd, args); err != nil {
		return err
	}
	if err := cli.NoArguments(cmd, collect.Where(args, func(arg string) bool { return !strings.Contains(arg, "/") })); err != nil {
		return fmt.Errorf("%w; to name an object, write TYPE/NAME, or give --kind TYPE for many", err)
	}
	return nil
}

func (c *cleanupCommand) offline() bool { return len(c.options.ResourceFiles) > 0 }

func (c *cleanupCommand) run(cmd *cobra.Command, args []string) cli.Outcome {
	c.options.Objects = args
	if err := c.complete(cmd); err != nil {
		return cli.Failure(err)
	}
	if c.printPolicy {
		return cli.Failure(c.printKindPolicies(cmd.Context()))
	}
	if c.explain != "" {
		return c.Run(cmd.Context(), c.planOne)
	}
	outcome := c.Run(cmd.Context(), c.plan)
	return outcome.Join(cli.Failure(c.writeMetrics()))
}

func (c *cleanupCommand) writeMetrics() error {
	switch plans := c.planned.plans; {
	case c.metricsFile == "" || len(plans) == 0:
		return nil
	case c.Cluster.IsFleet():
		return cli.WriteMetricsFile(c.metricsFile, cleanup.MetricsByContext(plans...))
	default:
		return cli.WriteMetricsFile(c.metricsFile, plans[0].Metrics())
	}
}

func (c *cleanupCommand) cleaner(ctx context.Context, cluster *cli.Cluster) (*cleanup.Cleaner, error) {
	options := c.options
	if options.Progress = cluster.Progress; !c.offline() {
		options.Context = cluster.Name()
	}
	config, err := connect(ctx, cluster, options)
	if err != nil {
		return nil, err
	}
	if options.Stdin = c.stdin(); c.Cluster.IsFleet() {
		options.DefaultNamespace = cli.ByNamespace(cluster)
		if options.Backup, err = c.backupOf(cluster); err != nil {
			return nil, err
		}
	}
	return cleanup.New(config, options)
}

func (c *cleanupCommand) plan(ctx context.Context, cluster *cli.Cluster) (*cli.Plan, error) {
	cleaner, err := c.cleaner(ctx, cluster)
	if err != nil {
		return nil, err
	}
	cluster.BeginStep("Judging objects")
	planned, err := cleaner.Plan(ctx)
	if err != nil {
		return nil, err
	}
	c.planned.Lock()
	c.planned.plans = append(c.planned.plans, planned)
	c.planned.Unlock()
	report := planned.Report()
	if len(report.Items) == 0 && !c.offline() {
		cluster.WarnOfMissingNamespace(ctx)
	}
	apply := func(label string, view func(*cleanup.Report) *cli.View) func(context.Context) (*cli.View, error) {
		return func(ctx context.Context) (*cli.View, error) {
			cluster.BeginStep(label)
			result, err := cleaner.Apply(ctx, planned)
			if result == nil {
				return nil, err
			}
			return view(result), err
		}
	}
	plan := &cli.Plan{
		View: *c.planView(cluster, report), Refusal: planned.Check(),
		Try:   apply("Trying deletes", func(tried *cleanup.Report) *cli.View { return c.planView(cluster, tried) }),
		Apply: apply("Deleting", func(result *cleanup.Report) *cli.View { return c.resultView(cluster, report, result) }),
		Close: planned.Close,
	}
	if plan.Changes > 0 {
		plan.Action = "Delete " + words.Count(plan.Changes, "object")
		if n := countDependents(report); n > 0 {
			plan.Action += " and " + words.Count(n, "dependent")
		}
	}
	return plan, nil
}

func (c *cleanupCommand) printKindPolicies(ctx context.Context) error {
	cleaner, err := c.cleaner(ctx, c.Cluster)
	if err != nil {
		return err
	}
	text, err := cleaner.KindPolicies(ctx)
	if err == nil {
		_, err = c.Out.Write(text)
	}
	return err
}
