package scancmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/escape"
	"github.com/lxops/kubectl-lxops/internal/manifest"
	"github.com/lxops/kubectl-lxops/internal/term"
	"github.com/lxops/kubectl-lxops/internal/words"
	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/cli"
	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/scancmd/scanreport"
	"github.com/lxops/kubectl-lxops/pkg/scan"
)

// reportFlags say how a report is printed, and what exit status it gives.
type reportFlags struct {
	cli.Flow
	failOn       string
	baselinePath string
	baselines    baselines
	// previous is set if the baseline is each cluster's newest accepted scan, and no file.
	previous  bool
	metrics   metricsFile
	namespace string
	by        string
	// benchmarks are as the user named them. They are empty for a scan that is printed again.
	benchmarks []string
	// advised is set once inject's waiver has been offered, which serves every cluster.
	advised atomic.Bool
	viewed  viewedResults
}

func (f *reportFlags) add(cmd *cobra.Command, s *cli.Session) {
	f.Session, f.Together = s, f.printTogether
	s.AddContextsFlag(cmd)
	f.Output.Add(cmd, append([]string{cli.FormatTable, cli.FormatWide, cli.FormatJSON, cli.FormatYAML, cli.FormatReport}, reportFormats()...)...)
	f.by = byRule
	cli.AddChoiceFlag(cmd, &f.by, "by", "", "How the table and Markdown group findings", byRule, byObject)
	cmd.Flags().StringVar(&f.baselinePath, "baseline", "", "Forgive the failures that this saved report has too; previous means the newest accepted scan")
	cmd.Flags().StringVar(&f.metrics.path, "metrics-file", "", "Write the counts of checks to this file, in Prometheus's text format")
	f.addGates(cmd)
}

func (f *reportFlags) addGates(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.namespace, "for-namespace", "", "Report and judge only this namespace's objects")
	cli.AddChoiceFlag(cmd, &f.failOn, "fail-on", "", "Exit 0 if every failure is below this severity", string(scan.SeverityLow), string(scan.SeverityMedium), string(scan.SeverityHigh))
}

func (f *reportFlags) readBaseline(stdin io.Reader) (err error) {
	if f.previous = meansPrevious(f.baselinePath); f.baselinePath != "" && !f.previous {
		f.baselines, err = readFile(stdin, "--baseline", f.baselinePath, readBaselines)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; give a saved report, or the word %s for the newest accepted scan", err, previous)
	}
	return err
}

// readFile takes "-" for stdin. role says in an error what the file was for.
func readFile[T any](stdin io.Reader, role, path string, read func(name string, r io.Reader) (T, error)) (value T, err error) {
	if path == manifest.Stdin {
		return read("on stdin", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return value, fmt.Errorf("%s: %w", role, err)
	}
	defer func() { _ = file.Close() }()
	return read(path, file)
}

// A result is a scan's report, with what goes beside it.
type result struct {
	*scan.Report
	// prefix names the cluster if there are several.
	prefix  string
	carried []scan.CarriedCheck
	// verdict is that of --baseline previous.
	verdict *scan.Verdict
	// stored says that the scan is in a cluster, where a command finds it with the flags in home.
	stored bool
	home   string
	// err is what went wrong although there is a report.
	err error
}

// plan is the view of a result, for a command that has nothing to ask.
func (f *reportFlags) plan(r result) (*cli.Plan, error) {
	view, err := f.view(r)
	if err != nil {
		return nil, err
	}
	return &cli.Plan{View: *view}, nil
}

// printAlone prints a result that came from no cluster.
func (f *reportFlags) printAlone(r result) cli.Outcome {
	view, err := f.view(r)
	if err != nil {
		return cli.Failure(err)
	}
	return f.Print(view)
}

// view judges the report, if there is one.
func (f *reportFlags) view(r result) (*cli.View, error) {
	report := r.Report
	if report == nil {
		return nil, r.err
	}
	if f.namespace != "" && r.verdict == nil { // The gate has narrowed what it judged.
		if err := report.Amend(scan.Amendments{Namespace: f.namespace}); err != nil {
			return nil, errors.Join(r.err, err)
		}
	}
	var warnings, failures collect.Groups[string, string]
	for _, target := range report.Targets {
		for _, warning := range target.Warnings {
			warnings.Add(warning, target.Name)
		}
		if target.Error != "" {
			failures.Add(target.Error, target.Name)
		}
	}
	verdict := f.verdictOn(r)
	passes := verdict.Passes
	f.metrics.note(r, passes)
	view := &cli.View{
		Tables:   func() []*term.Table { return scanTables(&f.Output, f.by, report) },
		Warnings: slices.Concat(report.Warnings, verdict.Warnings, messageLines(warnings)),
		Errors:   messageLines(failures), Summary: f.summary(r, passes),
		Outcome: cli.Failure(r.err).Join(cli.Outcome{Failed: report.Result == scan.ResultError, Findings: !passes}),
	}
	for _, line := range f.newFailures(verdict.New, report) {
		view.Notes = append(view.Notes, "Not in the baseline: "+line)
	}
	view.Notes = append(view.Notes, gateNotes(r)...)
	plain := *view
	f.viewed.keep(r, plain)
	view.Data = func(w io.Writer) error {
		cut, err := f.print(w, r, plain)
		if cut != "" {
			f.Console.Warnf("%s%s", r.prefix, cut)
		}
		return err
	}
	view.Summary = escape.Line(r.prefix + view.Summary)
	if waiver := scanreport.InjectWaiver(report); waiver != "" && !f.advised.Swap(true) {
		view.Summary = fmt.Sprintf("%s\n\n%s\n\n%s", scanreport.InjectAdvice, waiver, view.Summary)
	}
	return view, nil
}

// newFailures names the failures that the baseline, if there is one, does not have.
func (f *reportFlags) newFailures(checks []scan.Check, report *scan.Report) []string {
	if f.baselinePath == "" {
		return nil
	}
	var failures collect.Groups[string, string]
	for _, c := range scanFindings(&scan.Report{Rules: report.Rules, Checks: checks}, scan.StatusFail) {
		message := strings.TrimSpace(c.Rule + " " + c.Object)
		if len(c.Details) > 0 {
			message += " (" + words.Few(c.Details, 2, "; ") + ")"
		}
		failures.Add(message, c.Target)
	}
	return messageLines(failures)
}

func (f *reportFlags) summary(r result, passes bool) string {
	report := r.Report
	text := fmt.Sprintf("Scan %q: %s", report.Name, report.Result)
	if slices.Contains(report.Types, scan.TypeNode) {
		text += fmt.Sprintf(", %d of %s scanned", report.Coverage.Scanned, words.Count(report.Coverage.Matched, "node"))
	}
	if waived := len(scanFindings(report, scan.StatusWaived)); waived > 0 {
		text += fmt.Sprintf(", %s waived", words.Count(waived, "failure"))
	}
	text += "."
	if c := report.Controls; len(c.Items) > 0 {
		text += fmt.Sprintf(" Of %s, %d judged, %d still open, %d not applicable, %d left out.", words.Count(len(c.Items), "control"), c.Judged, c.Open, c.NotApplicable, c.LeftOut)
	}
	if passes && report.Result != scan.ResultCompliant {
		var forgiven []string
		if f.baselinePath != "" {
			forgiven = append(forgiven, "in the baseline")
		}
		if f.failOn != "" {
			forgiven = append(forgiven, "below --fail-on "+f.failOn)
		}
		text += " Every failure is " + strings.Join(forgiven, " or ") + "."
	}
	switch {
	case report.Result == scan.ResultNotApplicable:
		text += " Having nothing to judge does not count as passing."
	case !slices.ContainsFunc(report.Checks, func(c scan.Check) bool { return c.Status == scan.StatusFail }):
	case r.stored:
		text += " How to fix: kubectl lxops scan fix " + report.Name + r.home
	case report.Engine != "": // Only the report knows that engine's rules.
		text += " How to fix: -o html or -o json has each rule's remedy."
	default:
		text += " How to fix: kubectl lxops scan rules RULE" + f.benchmarkFlag(report)
	}
	return text
}

// benchmarkFlag is what scan rules needs in order to know the report's rules, with the same limits.
func (f *reportFlags) benchmarkFlag(report *scan.Report) string {
	const standard, extra = "cis-1.12", "extra"
	name := cmp.Or(report.Benchmark, standard)
	if !slices.Contains(scan.BenchmarkNames(), name) {
		name = cmp.Or(append(collect.Where(f.benchmarks, func(given string) bool { return given != extra }), "FILE")...)
	}
	if name != extra && slices.ContainsFunc(report.Controls.Items, func(c scan.Control) bool { return strings.HasPrefix(c.ID, extra+":") }) {
		name += "," + extra
	}
	if name == standard {
		return ""
	}
	return " --benchmark " + name
}

// messageLines says each message once, after the names of the targets that have it.
func messageLines(groups collect.Groups[string, string]) []string {
	const maxLines = 20
	lines := collect.Describe(groups, func(message string, names []string) string { return someNames(names) + ": " + message })
	if more := len(lines) - maxLines; more > 1 {
		lines = append(lines[:maxLines], words.More(more)+", which -o json shows")
	}
	return lines
}

// someNames keeps a list of a thousand nodes to one short cell.
func someNames(names []string) string {
	const maxNames, maxWidth = 3, 40
	if all := strings.Join(names[:min(len(names), maxNames)], ","); len(names) <= 1 || len(names) <= maxNames && len(all) <= maxWidth {
		return all
	}
	shown := maxNames - 1
	if len(names[0])+len(names[1]) >= maxWidth { // A cloud's node names are long.
		shown = 1
	}
	return words.Few(names, shown, ",")
}
