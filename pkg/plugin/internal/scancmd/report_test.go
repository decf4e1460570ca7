package scancmd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/lxops/kubectl-lxops/pkg/plugin/internal/cli"
	"github.com/lxops/kubectl-lxops/pkg/scan"
)

func TestOneFaultOnManyNodesIsOneRow(t *testing.T) {
	report := &scan.Report{
		Name: "s", Result: scan.ResultNonCompliant, Types: []scan.Type{scan.TypeNode}, Coverage: scan.Coverage{Matched: 4, Scanned: 4},
		Rules: []scan.Rule{{ID: "minor"}, {ID: "major"}},
	}
	for i := range 4 {
		name := fmt.Sprint("n", i)
		report.Targets = append(report.Targets, scan.Target{
			Type: scan.TypeNode, Name: name, Result: scan.ResultNonCompliant, Warnings: []string{"no configz"}, Counts: map[scan.Status]int{scan.StatusFail: 1},
		})
		report.Checks = append(report.Checks, scan.Check{Rule: "minor", Severity: scan.SeverityLow, Target: name, Status: scan.StatusFail, Object: "/f", Evidence: fmt.Sprint("/f is 064", i%2)})
	}
	report.Checks = append(report.Checks, scan.Check{
		Rule: "major", Controls: []string{"cis-1.12:4.2.1"}, Severity: scan.SeverityMedium, Target: "n3", Status: scan.StatusFail, Object: "/g", Evidence: "red\x1b[31m",
	})

	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	flags := reportFlags{Flow: cli.Flow{Session: cli.NewSession(streams), Output: cli.Output{Format: cli.FormatTable}}}
	if got := flags.printAlone(result{Report: report}); !got.Findings || got.IsFailure() {
		t.Errorf("got %v, want findings", got)
	}
	const want = `TARGET   RESULT          PASS   FAIL   MANUAL
n0       NON-COMPLIANT   0      1      0
n1       NON-COMPLIANT   0      1      0
n2       NON-COMPLIANT   0      1      0
n3       NON-COMPLIANT   0      1      0

SEVERITY   RULE    CIS     NODES              EVIDENCE
medium     major   4.2.1   n3                 /g: red\x1b[31m
low        minor   -       n0,n1 and 2 more   /f is 0640 (and 1 more with -o wide)

Warning: n0,n1 and 2 more: no configz
Scan "s": NON-COMPLIANT, 4 of 4 nodes scanned. How to fix: kubectl lxops scan rules RULE
`
	if diff := cmp.Diff(want, stdout.String()+stderr.String()); diff != "" {
		t.Error(diff)
	}
	flags.failOn = "high"
	if got := flags.printAlone(result{Report: report}); got.Findings || got.IsFailure() {
		t.Errorf("--fail-on high gave %v", got)
	}
}

func TestAScanWithNothingToJudgeSaysWhyItDoesNotPass(t *testing.T) {
	streams, _, _, stderr := genericiooptions.NewTestIOStreams()
	flags := reportFlags{Flow: cli.Flow{Session: cli.NewSession(streams), Output: cli.Output{Format: cli.FormatTable}}, failOn: "high"}
	outcome := flags.printAlone(result{Report: &scan.Report{Name: "s", Result: scan.ResultNotApplicable}})
	if want := "Scan \"s\": NOT-APPLICABLE. Having nothing to judge does not count as passing.\n"; !outcome.Findings || stderr.String() != want {
		t.Errorf("got %v and %q, want findings and %q", outcome, stderr, want)
	}
}

func TestABaselineThatIsNoFileNamesTheWordForTheAcceptedScan(t *testing.T) {
	flags := reportFlags{baselinePath: "accepted"}
	if err := flags.readBaseline(nil); err == nil || !strings.Contains(err.Error(), "the word previous") {
		t.Errorf("got %v", err)
	}
}
