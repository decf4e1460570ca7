package scan

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/internal/kube/nodepod"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/collector"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/facts"
	"github.com/lxops/kubectl-lxops/pkg/scan/internal/store"
)

// configzTimeout ends the wait for a kubelet that the API server cannot reach.
const configzTimeout = 10 * time.Second

// compileNodeRules uses the time in which the pods start. Any fault shows again when a node is judged.
func (s *Scanner) compileNodeRules(record *store.Record) {
	if set, err := s.recordedRules(record, store.Node); err == nil {
		_ = set.Compile()
	}
}

// finishNode judges what a node's collector printed, and stores the result.
func (s *Scanner) finishNode(ctx context.Context, record *store.Record, target store.Target, outcome nodepod.Outcome) error {
	set, err := s.recordedRules(record, store.Node)
	if err != nil {
		return err
	}
	output, err := readOutput(ctx, outcome)
	if err != nil {
		return s.put(ctx, record, target, failed("%v", err))
	}
	configz, warnings := s.configz(ctx, target.Name)
	options, more := s.askCluster(ctx, target.Name, output)
	node := facts.Build(output, configz, options...)
	findings := set.EvaluateNode(node)
	warnings = slices.Concat(warnings, more, node.Warnings)
	if node.AfterRestart != nil {
		warnings = append(warnings, restartWarnings(findings, set.EvaluateNode(node.AfterRestart))...)
	}
	for _, member := range node.OtherMembers {
		findings = mergeFindings(findings, set.EvaluateNode(member))
	}
	result := judged(findings, warnings)
	result.Programs = node.Programs
	return s.put(ctx, record, target, result)
}

// askCluster fetches what a node cannot show of its own k3s or API server. For a usual worker it sends no request.
func (s *Scanner) askCluster(ctx context.Context, node string, output *collector.Output) (options []facts.Option, warnings []string) {
	if slices.ContainsFunc(output.Processes, func(p collector.Process) bool { return p.Name == "kube-apiserver" }) {
		if server, err := s.clients.Discovery.ServerVersionWithContext(ctx); err != nil {
			warnings = append(warnings, fmt.Sprintf("the cluster's version was not read, so an older release's defaults may be judged: %v", kube.Explain(err)))
		} else {
			options = append(options, facts.WithServerVersion(server.GitVersion))
		}
	}
	if output.K3sData == "" {
		return options, warnings
	}
	// A scan has the right to list nodes, but may lack that to get one.
	nodes, err := s.clients.Core.Nodes().List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", node).String()})
	if err != nil {
		return options, append(warnings, fmt.Sprintf("the Node's annotation %s was not read: %v", facts.K3sAnnotation, kube.Explain(err)))
	}
	for i := range nodes.Items {
		if args, found := nodes.Items[i].Annotations[facts.K3sAnnotation]; found {
			options = append(options, facts.WithK3sArgs(node, args))
		}
	}
	return options, warnings
}

// readOutput asks the kubelet for the log only when the termination message could not hold it all.
func readOutput(ctx context.Context, outcome nodepod.Outcome) (*collector.Output, error) {
	output, messageErr := collector.ParseTerminationMessage(outcome.Message)
	if messageErr == nil {
		return output, nil
	}
	log, err := outcome.Log(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w, and its log cannot be read: %w", messageErr, kube.Explain(err))
	}
	return collector.ParseLog(log)
}

// configz returns the kubelet's running configuration, or a warning that says why not.
func (s *Scanner) configz(ctx context.Context, node string) (body []byte, warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, configzTimeout)
	defer cancel()
	body, err := s.clients.Core.RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("configz").
		SetHeader("Accept", "application/json").DoRaw(ctx)
	var why string
	switch {
	case err == nil:
		return body, nil
	case apierrors.IsForbidden(err):
		why = "no permission to get nodes/proxy"
	case apierrors.IsNotFound(err):
		why = "the kubelet does not serve it"
	default:
		why = "the kubelet did not answer the API server"
	}
	return nil, []string{"the kubelet's configz was not read (" + why + "), so its flags and files were judged"}
}
