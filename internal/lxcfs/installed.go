package lxcfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lxops/kubectl-lxops/internal/kube"
)

const ownObjects = nameLabel + "=" + name + "," + kube.ManagedByLabel + "=" + kube.ManagedBy

// FindInstalled returns the namespace and the image of the cluster's DaemonSet, or nil if it has none.
func FindInstalled(ctx context.Context, clients *kube.Clients) (*Installation, error) {
	list, err := clients.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource("daemonsets")).List(ctx, metav1.ListOptions{LabelSelector: ownObjects})
	if err != nil || len(list.Items) == 0 {
		return nil, kube.Explain(err)
	}
	var set appsv1.DaemonSet
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, &set); err != nil {
		return nil, err
	}
	pod := set.Spec.Template.Spec
	found := &Installation{Namespace: set.Namespace, Image: pod.Containers[0].Image}
	for _, secret := range pod.ImagePullSecrets {
		found.ImagePullSecrets = append(found.ImagePullSecrets, secret.Name)
	}
	return found, nil
}

func eachPod(ctx context.Context, clients *kube.Clients, namespace string, options metav1.ListOptions, visit func(*corev1.Pod)) error {
	return kube.EachPage(ctx, options, clients.Core.Pods(namespace).List, func(page *corev1.PodList) error {
		for i := range page.Items {
			visit(&page.Items[i])
		}
		return nil
	})
}

// Locate sets in.Namespace to that of the cluster's DaemonSet, if there is one. named says that the user chose in.Namespace.
func (in *Installation) Locate(ctx context.Context, clients *kube.Clients, named bool) error {
	installed, err := FindInstalled(ctx, clients)
	if installed == nil {
		return err
	}
	if named && in.Namespace != installed.Namespace {
		return fmt.Errorf("LXCFS is installed in namespace %q, and a cluster has one installation: leave out -n %s", installed.Namespace, in.Namespace)
	}
	in.Namespace = installed.Namespace
	return nil
}

// Fit leaves out what the cluster does not serve, and warns of what will then not work as expected.
func (in *Installation) Fit(ctx context.Context, clients *kube.Clients) (warnings []string, err error) {
	served, err := servesPolicies(ctx, clients)
	if err != nil {
		return nil, err
	}
	if in.NoPolicy = !served; in.NoPolicy {
		warnings = append(warnings, "this cluster has no ValidatingAdmissionPolicy, so the pods' right to patch nodes cannot be narrowed to one label")
	}
	if selector := labels.FormatLabels(in.NodeSelector); len(in.NodeSelector) > 0 {
		var nodes []corev1.Node
		if nodes, err = listNodes(ctx, clients, selector); len(nodes) == 0 {
			warnings = append(warnings, "no node matches "+selector+" yet")
		}
	}
	return warnings, err
}

// BorrowImage takes the DaemonSet's image. It also takes its namespace, where the pull secrets are, unless r names another.
func (r *Repairer) BorrowImage(ctx context.Context) error {
	const advice = "repair runs lxops on the nodes, so it needs --image or LXOPS_IMAGE; make image builds one"
	installed, err := FindInstalled(ctx, r.Clients)
	if err != nil {
		return fmt.Errorf("%s: %w", advice, err)
	}
	if installed == nil {
		return errors.New(advice)
	}
	r.Image = installed.Image
	if r.Namespace = cmp.Or(r.Namespace, installed.Namespace); r.Namespace == installed.Namespace && len(r.ImagePullSecrets) == 0 {
		r.ImagePullSecrets = installed.ImagePullSecrets
	}
	return nil
}
