package proof

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lxops/kubectl-lxops/internal/admission/policy"
	"github.com/lxops/kubectl-lxops/internal/injection/profile"
)

// A Claim is one thing that admission should do to a new pod.
type Claim struct {
	// label is the one with which a namespace opts in. It is empty if the pod opts in by itself.
	label                     string
	podLabels, podAnnotations map[string]string
	// optional claims go unmentioned unless a namespace has the label.
	optional bool
	// upgrade, if set, says that the installation lacks this part, and how to get it. A failure is then no fault.
	upgrade string
	// shows reads the answer to the dry run.
	shows func(admitted *corev1.Pod, err error) (seen bool, advice string)

	promise, success, failure string
	// check tells the user how to try it without lxops.
	check string
}

const byHand = "kubectl run probe -n NAME --image busybox --dry-run=server"

// LXCFS claims that pods in a labelled namespace get the mounts and, with requireNode, the node selector.
func LXCFS(requireNode bool) Claim {
	c := Claim{
		label:   policy.NamespaceLabel,
		promise: "new pods get the mounts of LXCFS", success: "got the mounts of LXCFS", failure: "did not get the mounts of LXCFS",
		check: "to check, label a namespace and look for the mounts in the output of: " + byHand + " -o yaml",
	}
	if requireNode {
		c.failure += " with their node selector"
	}
	c.shows = func(pod *corev1.Pod, err error) (bool, string) {
		if err != nil { // Pod Security names the volumes, which only admission can have added.
			return strings.Contains(err.Error(), "violates PodSecurity") && strings.Contains(err.Error(), `"`+profile.Files()[0].Volume+`"`),
				"Pod Security then refused it, as it will every injected pod there: take the label off, or see kubectl lxops admission baseline --help"
		}
		mounted := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.HostPath != nil && strings.HasPrefix(v.HostPath.Path, profile.LXCFSRoot+"/")
		})
		return mounted && (!requireNode || pod.Spec.NodeSelector[profile.ReadyLabel] == profile.ReadyValue), ""
	}
	return c
}

// GameServerPods claims that a pod with the label is packed.
func GameServerPods() Claim {
	return Claim{
		podLabels: map[string]string{policy.PodLabel: policy.Enabled}, shows: isPacked,
		promise: "game servers are checked and packed", success: "was packed for its label " + policy.PodLabel, failure: "was not packed for its label " + policy.PodLabel,
		check: "to check, see that this is refused for its lack of limits: " + byHand + " -l " + policy.PodLabel + "=" + policy.Enabled,
	}
}

// GameServerNamespaces claims that a pod in a namespace with the label is packed.
func GameServerNamespaces() Claim {
	return Claim{
		label: policy.PodLabel, optional: true, shows: isPacked,
		promise: "the pods of a game servers' namespace are checked and packed",
		success: "was packed for its namespace's label", failure: "was not packed for its namespace's label",
		check: "to check, see that this is refused there for its lack of limits: " + byHand,
	}
}

// WithoutGameServerNamespaces finds a labelled namespace that an installation does not take.
func WithoutGameServerNamespaces() Claim {
	c := GameServerNamespaces()
	c.upgrade = "the installation takes only labelled pods: apply it again with this lxops, the profile gameserver and all its rights"
	return c
}

func isPacked(pod *corev1.Pod, err error) (bool, string) {
	return err == nil && pod.Labels[profile.GameServerLabel] == "true", ""
}

// Baseline claims that the baseline policy judges the pods of a labelled namespace.
func Baseline() Claim {
	return Claim{
		label: policy.BaselineLabel, podAnnotations: map[string]string{policy.BaselineProbe: "true"},
		shows:   func(_ *corev1.Pod, err error) (bool, string) { return policy.IsBaselineRefusal(err), "" },
		promise: "the policy " + policy.BaselineName + " acts",
		success: "was refused by " + policy.BaselineName + ", as it should be", failure: "was admitted, although " + policy.BaselineName + " should refuse it",
		check: "to check, see that it refuses this in a labelled namespace: " + byHand + " --annotations " + policy.BaselineProbe + "=true",
	}
}
