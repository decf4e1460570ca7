package synccmd

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/escape"
	"github.com/lxops/kubectl-lxops/internal/term"
	"github.com/lxops/kubectl-lxops/internal/words"
	"github.com/lxops/kubectl-lxops/pkg/catalog"
	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/cli"
)

// view shows these of a report's instances and mirrors, and has the whole report for scripts.
func (c *syncCommand) view(report *catalog.Report, instances, mirrors []catalog.Item) *cli.View {
	report.Context = c.Cluster.Name()
	return &cli.View{
		Tables: func() []*term.Table {
			if c.Output.IsWide() {
				return []*term.Table{c.instanceTable(instances), c.mirrorTable(mirrors)}
			}
			return []*term.Table{c.serviceTable(instances), c.mirrorTable(mirrors)}
		},
		Data: c.Output.Data(report), Warnings: report.Warnings, Changes: report.Pending(),
		// A watcher tries again what failed.
		Outcome: cli.Outcome{Failed: report.Count(catalog.Failed) > 0 && !c.watch.enabled},
	}
}

// resultView shows only what did not go as planned, since the plan is still on the screen.
func (c *syncCommand) resultView(report *catalog.Report) *cli.View {
	failed := func(item catalog.Item) bool { return item.Status == catalog.Failed }
	view := c.view(report, collect.Where(report.Items, failed), collect.Where(report.Mirrors, failed))
	parts := syncCounts(report, catalog.Registered, catalog.Updated, catalog.Deregistered, catalog.Failed)
	if pending := report.Pending(); pending > 0 {
		parts = append(parts, fmt.Sprintf("%d not done", pending))
	}
	parts = append(parts, fmt.Sprintf("%d unchanged", report.Unchanged))
	if c.purge && len(parts) > 1 {
		parts = parts[:len(parts)-1]
	}
	view.Summary = fmt.Sprintf("%s: %s.", c.whatChanges(report), strings.Join(parts, ", "))
	return view
}

// whatChanges names the side that is written to, since a mirror is a Service in the cluster and not a part of Consul.
func (c *syncCommand) whatChanges(report *catalog.Report) string {
	switch {
	case !c.options.ToK8s:
		return "Consul at " + report.Consul
	case !c.options.ToConsul:
		return "The cluster's mirrors of Consul at " + report.Consul
	}
	return "Consul at " + report.Consul + " and the cluster's mirrors of it"
}

func (c *syncCommand) mirrorTable(items []catalog.Item) *term.Table {
	table := c.Output.NewTable("NAMESPACE", "SERVICE", "EXTERNAL-NAME", "STATUS", "DETAIL")
	for _, item := range items {
		table.Add(item.Namespace, item.Source, cmp.Or(item.Address, "-"), cli.StatusWords(item.Status), item.Reason)
	}
	return table
}

func (c *syncCommand) instanceTable(items []catalog.Item) *term.Table {
	table := c.Output.NewTable("NAMESPACE", "SERVICE", "CONSUL-NAME", "ID", "ADDRESS", "STATUS", "DETAIL")
	for _, item := range items {
		table.Add(item.Namespace, cmp.Or(item.Source, "-"), consulName(item), cmp.Or(item.ID, "-"), cmp.Or(instanceAddress(item), "-"), cli.StatusWords(item.Status), item.Reason)
	}
	return table
}

// serviceTable has a row for each thing that happens to a Service, however many instances it has.
func (c *syncCommand) serviceTable(items []catalog.Item) *term.Table {
	table := c.Output.NewTable("NAMESPACE", "SERVICE", "CONSUL-NAME", "STATUS", "INSTANCES", "DETAIL")
	type row struct {
		namespace, source, name string
		status                  catalog.Status
	}
	var rows collect.Groups[row, *catalog.Item]
	for i, item := range items {
		rows.Add(row{item.Namespace, item.Source, consulName(item), item.Status}, &items[i])
	}
	for r, instances := range rows.All {
		count, detail := describeInstances(instances)
		table.Add(r.namespace, cmp.Or(r.source, "-"), r.name, cli.StatusWords(r.status), strconv.Itoa(count), detail)
	}
	return table
}

func describeInstances(items []*catalog.Item) (count int, detail string) {
	var addresses, reasons []string
	for _, item := range items {
		if item.ID != "" {
			addresses = append(addresses, instanceAddress(*item))
		}
		if item.Reason != "" && !slices.Contains(reasons, item.Reason) {
			reasons = append(reasons, item.Reason)
		}
	}
	parts := []string{words.Few(addresses, 2, ", "), words.Few(reasons, 2, "; ")}
	return len(addresses), strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func consulName(item catalog.Item) string {
	if item.ConsulNamespace != "" {
		return item.ConsulNamespace + "/" + item.Service
	}
	return cmp.Or(item.Service, "-")
}

func instanceAddress(item catalog.Item) string {
	if item.Port == 0 {
		return item.Address
	}
	return net.JoinHostPort(item.Address, strconv.Itoa(item.Port))
}

func (c *syncCommand) planSummary(report *catalog.Report) string {
	parts := syncCounts(report, catalog.WouldRegister, catalog.WouldUpdate, catalog.WouldDeregister, catalog.Failed)
	switch {
	case len(parts) == 0 && c.purge:
		return fmt.Sprintf("Consul at %s has no instance of cluster %s on node %q to remove.", report.Consul, escape.Line(report.Cluster), report.Node)
	case len(parts) == 0:
		return fmt.Sprintf("Consul at %s is in step with context %q: %d unchanged.", report.Consul, c.Cluster.Name(), report.Unchanged)
	case !c.purge:
		parts = append(parts, fmt.Sprintf("%d unchanged", report.Unchanged))
	}
	lead := "Nothing was changed"
	if c.IsDryRun() {
		lead = "Dry run"
	}
	return fmt.Sprintf("%s on context %q and Consul at %s: %s.", lead, c.Cluster.Name(), report.Consul, strings.Join(parts, ", "))
}

func (c *syncCommand) question(report *catalog.Report) string {
	verb, ongoing, end := "Sync", "Keep syncing", " with the Services"
	switch {
	case c.options.ToK8s && c.options.ToConsul:
		end = " both ways" + end
	case c.options.ToK8s:
		verb, ongoing, end = "Mirror", "Keep mirroring", " as Services"
	}
	switch {
	case c.purge:
		verb = "Purge"
	case c.watch.enabled:
		verb = ongoing
	}
	question := fmt.Sprintf("%s Consul at %s", verb, report.Consul)
	var parts []string
	for _, status := range []catalog.Status{catalog.WouldRegister, catalog.WouldUpdate, catalog.WouldDeregister} {
		if n := report.Count(status); n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, strings.TrimPrefix(string(status), "would-")))
		}
	}
	if len(parts) > 0 {
		question += " (" + strings.Join(parts, ", ") + ")"
	}
	if c.purge {
		return question + " of cluster " + escape.Line(report.Cluster)
	}
	return question + end
}

func syncCounts(report *catalog.Report, statuses ...catalog.Status) []string {
	return cli.StatusCounts(func(status catalog.Status) int { return report.Count(status) }, statuses...)
}
