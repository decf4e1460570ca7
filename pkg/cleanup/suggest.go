package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/duration"
	"github.com/lxops/kubectl-lxops/internal/escape"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/parallel"
	"github.com/lxops/kubectl-lxops/internal/words"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/guard"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/leftovers"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/presets"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/source"
)

// DefaultSuggestAge is how old an object must be for Suggest to report it.
const DefaultSuggestAge = 7 * duration.Day

// SuggestOptions say where to look for leftovers.
type SuggestOptions struct {
	// Namespace is empty for the whole cluster.
	Namespace string
	// Selector is a label selector that narrows what is reported.
	Selector string
	// OlderThan replaces DefaultSuggestAge, and the presets' own ages.
	OlderThan *time.Duration
	// AsOf and AsOfOffset shift "now", as in Options.
	AsOf       time.Time
	AsOfOffset time.Duration
	// Context goes in the report.
	Context string
	// NextFlags ends each command in Suggestion.Next, so that it reaches this cluster. It must be ready for a shell.
	NextFlags string
}

// Suggest looks for what is worth cleaning up. It changes nothing.
func Suggest(ctx context.Context, config *rest.Config, o SuggestOptions) (*Suggestions, error) {
	age := ptr.Deref(o.OlderThan, DefaultSuggestAge)
	if age < 0 {
		return nil, errNegativeAge
	}
	cleaner, err := New(config, Options{DryRun: true, AllNamespaces: true, OnlyNamespace: o.Namespace, Selector: o.Selector, AsOf: o.AsOf, AsOfOffset: o.AsOfOffset})
	if err != nil {
		return nil, err
	}
	s := &suggester{run: &run{Cleaner: cleaner, findings: newFindings()}, asked: o, age: age}
	if err := s.open(ctx, nil); err != nil {
		return nil, err
	}
	// The presets, the survey and the search for dependents each go through every kind.
	spared := source.Sparing(s.lookups.Source)
	s.lookups.Source, s.graph.Source = spared, spared
	var beside sync.WaitGroup
	beside.Go(func() {
		s.survey = leftovers.Search{Source: s.lookups.Source, Catalog: s.lookups.Catalog, Namespace: o.Namespace, Selector: s.selector, Now: s.lookups.Now, MinAge: age}.Find(ctx)
	})
	entries, err := s.judgePresets(ctx)
	if beside.Wait(); err != nil {
		return nil, err
	}
	entries, stuck := s.addLeftovers(ctx, entries)
	// What the next command would skip, for a kept object that goes with it, is no suggestion.
	s.searchDependents(ctx, entries)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s.report(slices.Concat(withoutCovered(entries), stuck)), nil
}

// A suggester puts the presets' objects and the leftovers through a cleanup's guards. An entry's Policy is its finding.
type suggester struct {
	*run
	asked  SuggestOptions
	age    time.Duration
	survey leftovers.Result
}

func (s *suggester) judgePresets(ctx context.Context) ([]*entry, error) {
	for _, preset := range presets.All() {
		switch {
		case preset.Name == presets.DanglingHPAs: // The survey finds these, and those of custom kinds too.
		case preset.Sweeps():
			s.tryPreset(ctx, preset.Name, nil)
		default:
			s.tryPreset(ctx, preset.Name, s.asked.OlderThan)
		}
	}
	entries, err := s.judgeAll(ctx)
	for _, e := range pending(entries) {
		preset, _ := presets.Find(e.Policy)
		e.Reason = preset.Why
	}
	return collect.Where(entries, func(e *entry) bool { return e.Status != Skipped && s.lookups.Now.Sub(time.Unix(e.created, 0)) >= s.age }), err
}

// addLeftovers adds those that no preset has taken, and returns apart the ones that are stuck.
func (s *suggester) addLeftovers(ctx context.Context, taken []*entry) (entries, stuck []*entry) {
	known := map[string]bool{}
	for _, e := range pending(taken) {
		known[e.UID] = true
	}
	var found []*entry
	for _, l := range s.survey.Leftovers {
		if known[string(l.UID)] {
			continue
		}
		if known[string(l.UID)] = true; l.Manager != "" && l.Finding != leftovers.StuckTerminating {
			l.Reason += "; " + l.Manager + " manages it, and may put it back"
		}
		found = append(found, &entry{resource: l.Resource, created: l.Created.Unix(), Item: Item{
			APIVersion: l.Resource.APIVersion(), Kind: l.Resource.Kind, Namespace: l.Namespace, Name: l.Name, UID: string(l.UID),
			Policy: string(l.Finding), Propagation: string(metav1.DeletePropagationBackground), Status: WouldDelete, Reason: l.Reason,
		}})
	}
	parallel.Each(found, func(e *entry) {
		if status, reason := guardByNamespace(ctx, s.lookups, e.Namespace); status != "" {
			e.set(status, reason)
		}
	})
	return slices.Concat(taken, collect.Where(found, func(e *entry) bool { return !isStuck(e) })), collect.Where(found, isStuck)
}

// withoutCovered leaves out what a preset takes if it also goes with another object that a preset takes, as a finished Job's pods do.
// Its command would fail once the owner's has run.
func withoutCovered(entries []*entry) []*entry {
	covered := map[string]bool{}
	for _, e := range pending(entries) {
		for _, d := range e.dependents {
			if e.rule != nil {
				covered[string(d.UID)] = true
			}
		}
	}
	return collect.Where(entries, func(e *entry) bool { return e.rule == nil || e.Status != WouldDelete || !covered[e.UID] })
}

func isStuck(e *entry) bool { return e.Policy == string(leftovers.StuckTerminating) }

func (s *suggester) report(entries []*entry) *Suggestions {
	report := &Suggestions{
		APIVersion: kube.APIVersion, Kind: "CleanupSuggestions", Context: s.asked.Context, AsOf: s.lookups.Now.UTC(),
		OlderThan: duration.Format(s.age), Unchecked: []string{}, Items: []Suggestion{},
	}
	var unjudged []*entry
	for _, e := range entries {
		switch e.Status {
		case WouldDelete:
			item := s.suggestion(e)
			if owner := s.keptOwner(e); owner != "" {
				item.Confidence, item.Reason = NeedsCheck, item.Reason+"; "+owner
			}
			report.Items = append(report.Items, item)
		case Failed:
			unjudged = append(unjudged, e)
		}
	}
	slices.SortFunc(report.Items, compareSuggestions)
	for _, name := range slices.Sorted(maps.Keys(s.survey.Unread)) {
		report.Unchecked = append(report.Unchecked, name)
		if err := s.survey.Unread[name]; !apierrors.IsForbidden(err) && !slices.Contains(s.lookups.Catalog.Unread, name) {
			report.Errors = append(report.Errors, fmt.Sprintf("list %s: %v", name, kube.Explain(err)))
		}
	}
	for _, finding := range s.survey.Withheld {
		report.Withheld = append(report.Withheld, string(finding))
	}
	var ofPresets Report
	s.findings.addTo(&ofPresets)
	for _, failure := range ofPresets.Errors {
		report.Withheld = append(report.Withheld, failure.Policy)
		if len(report.Unchecked) == 0 { // Otherwise it is the failure that is named there.
			report.Errors = append(report.Errors, failure.Policy+": "+failure.Message)
		}
	}
	report.Withheld = slices.Compact(slices.Sorted(slices.Values(report.Withheld)))
	if len(unjudged) > 0 {
		first := slices.MinFunc(unjudged, func(a, b *entry) int { return cmp.Compare(a.UID, b.UID) })
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s could not be judged, such as %s: %s", words.Count(len(unjudged), "object"), first.root(), first.Reason))
	}
	return report
}

// keptOwner names an owner with a keep mark, or returns "". The mark does not protect the entry, but whoever
// keeps a Job may well want its pod's log.
func (s *suggester) keptOwner(e *entry) string {
	for _, owner := range s.graph.Owners(e.root()) {
		if mark := s.survey.Kept[owner.UID]; mark != "" {
			return fmt.Sprintf("its owner %s/%s has %s", strings.ToLower(owner.Kind), owner.Name, mark)
		}
	}
	return ""
}

func (s *suggester) suggestion(e *entry) Suggestion {
	item := Suggestion{
		APIVersion: e.APIVersion, Kind: e.Kind, Namespace: e.Namespace, Name: e.Name,
		Finding: e.Policy, Confidence: NeedsCheck, Reason: e.Reason, Created: time.Unix(e.created, 0).UTC(),
	}
	if e.rule != nil || e.Policy == string(leftovers.DanglingHPA) || e.Policy == string(leftovers.DanglingPDB) {
		item.Confidence = Safe
	}
	if size, has := s.survey.Sizes[types.UID(e.UID)]; has {
		item.Size = size.String()
	}
	if isStuck(e) {
		return item
	}
	kind := e.resource.GroupKind()
	next := []string{"kubectl lxops cleanup", escape.Shell(strings.ToLower(kind.String()) + "/" + e.Name)}
	orphans := e.Propagation == string(metav1.DeletePropagationOrphan)
	if orphans { // A cleanup by name would take the dependents too.
		next[1] = "--preset " + e.Policy
		item.Reason += "; its dependents must stay, so the command runs the whole preset"
	}
	if e.Namespace != "" {
		next = append(next, "-n", e.Namespace)
	} else if orphans {
		next = append(next, "-A")
	}
	if kind == guard.SecretKind {
		next = append(next, "--backup-secrets")
	}
	item.Next = strings.Join(next, " ") + s.asked.NextFlags
	return item
}
