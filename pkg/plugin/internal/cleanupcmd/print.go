package cleanupcmd

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/duration"
	"github.com/lxops/kubectl-lxops/internal/escape"
	"github.com/lxops/kubectl-lxops/internal/term"
	"github.com/lxops/kubectl-lxops/internal/words"
	"github.com/lxops/kubectl-lxops/pkg/cleanup"
	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/cli"
)

// view shows these of a report's items, and has the whole report for scripts.
func (c *cleanupCommand) view(report *cleanup.Report, shown []cleanup.Item) *cli.View {
	view := &cli.View{
		Tables:   func() []*term.Table { return []*term.Table{c.table(shown)} },
		Data:     func(w io.Writer) error { return c.printForScripts(w, report) },
		Warnings: slices.Concat(report.Warnings, uncheckedWarning(report.Unchecked)), Errors: itemErrors(shown),
		Changes: report.Count(cleanup.WouldDelete), Outcome: cli.Outcome{Failed: report.Failed()},
	}
	if c.Output.Format == cli.FormatMarkdown {
		view.Data = func(w io.Writer) error { return cli.PrintMarkdown(w, view, c.table(report.Items)) }
	}
	return view
}

func uncheckedWarning(unchecked []string) []string {
	const shown = 8
	if len(unchecked) == 0 {
		return nil
	}
	return []string{"these could not be searched, so more may go than is shown, with no backup and whatever its keep mark says: " + words.Few(unchecked, shown, ", ")}
}

// countDependents counts each once, and leaves out those that are items themselves.
func countDependents(report *cleanup.Report) int {
	found, unlisted := map[cleanup.Dependent]bool{}, 0
	for _, item := range report.Items {
		unlisted += item.UnlistedDependents
		for _, d := range ptr.Deref(item.Dependents, nil) {
			found[cleanup.Dependent{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name, UID: d.UID}] = true
		}
	}
	for _, item := range report.Items {
		if item.Status != cleanup.Skipped && item.Status != cleanup.Failed {
			delete(found, cleanup.Dependent{Kind: item.Kind, Namespace: item.Namespace, Name: item.Name, UID: item.UID})
		}
	}
	return len(found) + unlisted
}

func (c *cleanupCommand) planView(cluster *cli.Cluster, report *cleanup.Report) *cli.View {
	view := c.view(report, report.Items)
	view.Errors, view.Summary = append(policyErrors(report.Errors, ""), view.Errors...), c.planSummary(cluster, report)
	view.Notes = asNotes(report.Notes)
	if len(report.Items)+len(report.Errors) == 0 {
		view.Summary += c.presetDefaults(cluster)
	}
	for _, lost := range report.Unrestorable {
		view.Notes = append(view.Notes, "The backup cannot bring back "+lost+".")
	}
	if c.options.NoBackup && view.Changes > 0 {
		view.Notes = append(view.Notes, "With --no-backup, none of this can be brought back.")
	}
	return view
}

// resultView shows only what did not go as planned, since the plan is still on the screen.
func (c *cleanupCommand) resultView(cluster *cli.Cluster, planned, report *cleanup.Report) *cli.View {
	var surprises []cleanup.Item
	for i, item := range report.Items {
		if item.Status != cleanup.Deleted && item.Status != planned.Items[i].Status {
			surprises = append(surprises, item)
		}
	}
	view := c.view(report, surprises)
	view.Errors = append(view.Errors, policyErrors(collect.Where(report.Errors, func(e cleanup.PolicyError) bool { return !slices.Contains(planned.Errors, e) }), "")...)
	view.Summary = fmt.Sprintf("Cleanup on context %q: %s.", cluster.Name(), counts(report, cleanup.Deleted))
	if report.Count(cleanup.Terminating) > 0 && !c.wait {
		view.Summary += " Kubernetes finishes that in the background; --wait waits for it."
	}
	if report.Backup != "" {
		view.Summary += "\nBackup: " + escape.Line(report.Backup)
	}
	return view
}

func (c *cleanupCommand) planSummary(cluster *cli.Cluster, report *cleanup.Report) string {
	where := "with no cluster"
	if !c.offline() {
		where = fmt.Sprintf("on context %q", cluster.Name())
	}
	switch {
	case len(report.Policies) == 0 && len(report.Errors) > 0:
		return ""
	case len(report.Presets) > 0:
		stored, scope := "No cleanup policy is stored "+where, fmt.Sprintf("in namespace %q (-A looks in all)", cli.ByNamespace(cluster))
		if c.offline() {
			stored = "There is no cleanup policy among the resources"
		}
		if c.options.AllNamespaces {
			scope = "in any namespace"
		}
		advice := fmt.Sprintf("%s, and no expired TTL label was found %s.\n\n%s", stored, scope, presetAdvice(report.Presets))
		if len(report.Unchecked) > 0 {
			advice += "\nNot searched: " + escape.Line(words.Few(report.Unchecked, 3, ", ")) + "."
		}
		return advice
	case c.options.DryRun && c.options.PlanFile != "":
		return fmt.Sprintf("Dry run of the saved plan %s: %s.", where, counts(report, cleanup.WouldDelete))
	case c.options.DryRun:
		return fmt.Sprintf("Dry run of %s %s: %s.", words.Count(len(report.Policies), "policy"), where, counts(report, cleanup.WouldDelete))
	case len(report.Items)+len(report.Errors)+len(c.options.Presets) == 0 && slices.Equal(report.Policies, []string{"expired-ttl"}):
		return fmt.Sprintf("Cleanup %s: 0 deleted. There is no stored policy to run; to find leftovers, run kubectl lxops cleanup suggest.", where)
	}
	return fmt.Sprintf("Cleanup %s: %s.", where, counts(report, cleanup.Deleted))
}

// presetDefaults names the limits that the user did not choose, since they may be why nothing was found.
func (c *cleanupCommand) presetDefaults(cluster *cli.Cluster) (text string) {
	var ages []string
	for _, preset := range cleanup.Presets() {
		if slices.Contains(c.options.Presets, preset.Name) && preset.DefaultAge > 0 {
			ages = append(ages, duration.Format(preset.DefaultAge)+" for "+preset.Name)
		}
	}
	if len(ages) > 0 && c.options.OlderThan == nil {
		text = fmt.Sprintf(" Without --older-than, the minimum age is %s.", strings.Join(ages, ", "))
	}
	if len(c.options.Presets) > 0 && !c.options.AllNamespaces && cluster.GivenNamespace() == "" {
		text += fmt.Sprintf(" Without -A, presets cover only the namespace %q.", cli.ByNamespace(cluster))
	}
	return text
}

func counts(report *cleanup.Report, main cleanup.Status) string {
	parts := cli.StatusCounts(report.Count, main)
	if n := report.Count(cleanup.Terminating); n > 0 {
		parts = append(parts, fmt.Sprintf("%d being deleted", n))
	}
	if len(parts) == 0 {
		parts = []string{cli.Tally(report.Count, main)}
	}
	if n := countDependents(report); n > 0 {
		parts[len(parts)-1] += " with " + words.Count(n, "dependent")
	}
	parts = append(parts, cli.StatusCounts(report.Count, cleanup.Skipped, cleanup.Failed)...)
	if len(report.Errors) > 0 {
		parts = append(parts, words.Count(len(report.Errors), "error"))
	}
	text := strings.Join(parts, ", ")
	if len(report.Unchecked) > 0 {
		text += "; not searched: " + escape.Line(words.Few(report.Unchecked, 3, ", "))
	}
	return text
}

func (c *cleanupCommand) printForScripts(w io.Writer, report *cleanup.Report) error {
	if c.Output.Format != cli.FormatName {
		return c.Output.PrintData(w, report)
	}
	out := bufio.NewWriter(w) // It keeps the first write error for Flush.
	for _, item := range report.Items {
		if item.Status != cleanup.Skipped && item.Status != cleanup.Failed {
			fmt.Fprintln(out, escape.Line(qualifiedName(item)))
		}
	}
	return out.Flush()
}

func policyErrors(failures []cleanup.PolicyError, consequence string) (lines []string) {
	for _, failure := range failures {
		if failure.Policy != "" {
			failure.Message = "policy " + failure.Policy + consequence + ": " + failure.Message
		}
		lines = append(lines, failure.Message)
	}
	return lines
}

// itemErrors gives each cause once, however many objects it stopped.
func itemErrors(items []cleanup.Item) []string {
	var causes collect.Groups[cleanup.PolicyError, string]
	for _, item := range items {
		if item.Status == cleanup.Failed {
			causes.Add(cleanup.PolicyError{Policy: item.Policy, Message: item.Reason}, subjectOf(item))
		}
	}
	return collect.Describe(causes, func(cause cleanup.PolicyError, subjects []string) string {
		return fmt.Sprintf("policy %s: %s: %s", cause.Policy, words.Few(subjects, 1, ", "), cause.Message)
	})
}

func asNotes(texts []string) (notes []string) {
	for _, text := range texts {
		notes = append(notes, "Note: "+text)
	}
	return notes
}
