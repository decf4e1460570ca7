package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lxops/kubectl-lxops/internal/collect"
	"github.com/lxops/kubectl-lxops/internal/injection/workload"
	"github.com/lxops/kubectl-lxops/internal/kube"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/backup"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/guard"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/policy"
	"github.com/lxops/kubectl-lxops/pkg/cleanup/internal/revive"
)

// open finds the backup, reads it, and starts the report.
func (p *RestorePlan) open(ctx context.Context) error {
	options, server := p.restorer.options, p.restorer.cleaner.server
	// A user who may not read kube-system goes by the server's address.
	id, err := p.restorer.clients.ClusterID(ctx)
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return err
	}
	p.report = RestoreReport{APIVersion: kube.APIVersion, Kind: "RestoreReport", Cluster: server, Backup: options.Backup, Errors: []string{}}
	if options.Backup == "" {
		if p.report.Backup, err = p.newestBackup(server, id); err != nil {
			return err
		}
	}
	path := p.report.Backup
	file, err := backup.Read(path)
	if err != nil {
		return err
	}
	if !file.IsOf(server, id) && !options.OtherCluster {
		return fmt.Errorf("%s was made on the cluster at %s, which is not known to be this one (%s); choose another --context, or pass --other-cluster",
			path, file.Cluster, server)
	}
	hasSecrets := file.Secrets || slices.ContainsFunc(file.Objects, file.IsSealed)
	if keys := p.restorer.keys; keys != nil {
		if err := file.Unseal(*keys); err != nil {
			return fmt.Errorf("--identity %s: %w", options.IdentityFile, err)
		}
	}
	p.backup, p.report.BackupCreated = newSavedObjects(file), file.Created
	if file.Cut {
		p.warn("the backup's last line is cut short and left out; if the cleanup was killed there, it had not deleted that object")
	}
	if !hasSecrets && slices.ContainsFunc(p.backup.all, func(o *savedObject) bool { return o.name().kind == guard.NamespaceKind }) {
		p.warn("the backup was made without --backup-secrets or --encrypt-to, so Namespaces come back without their Secrets")
	}
	if len(file.Objects)+len(file.Damaged) == 0 && !file.Cut {
		p.warn("the backup is empty: a cleanup saves no Events, and saves Secrets only with --backup-secrets or --encrypt-to")
	}
	for _, line := range file.Damaged {
		p.report.Errors = append(p.report.Errors, fmt.Sprintf("%s:%d: the line is not an object with apiVersion, kind and name; mend it and restore again", path, line))
	}
	return nil
}

func (p *RestorePlan) newestBackup(server, id string) (string, error) {
	history, err := backup.ReadHistory()
	if err != nil {
		return "", fmt.Errorf("cannot tell which backup is the newest, so name one: %w", err)
	}
	for _, damaged := range history.Damaged {
		p.warn(damaged.String())
	}
	// Two contexts of one cluster may each have cleaned a namespace of their own in one run.
	context := p.restorer.options.Context
	if context != "" && slices.ContainsFunc(history.Runs, func(run backup.PastRun) bool { return run.Context == context && run.IsOf(server, id) }) {
		history.Runs = slices.DeleteFunc(history.Runs, func(run backup.PastRun) bool { return run.Context != context && run.Context != "" })
	}
	return history.NewestBackup(server, id)
}

// savedObjects are all the objects of a backup, and how they belong together.
type savedObjects struct {
	all    []*savedObject
	byName map[objectName]*savedObject
	// byUID goes by the UIDs in the backup.
	byUID map[types.UID]*savedObject
	// definitions has the CRDs by the kind that each defines, and claims the claims by namespace.
	definitions map[schema.GroupKind]*savedObject
	claims      map[string][]*savedObject
}

func newSavedObjects(file *backup.File) *savedObjects {
	s := &savedObjects{
		byName: map[objectName]*savedObject{}, byUID: map[types.UID]*savedObject{},
		definitions: map[schema.GroupKind]*savedObject{}, claims: map[string][]*savedObject{},
	}
	for _, saved := range file.Objects {
		o := newSavedObject(saved)
		o.sealed = file.IsSealed(saved)
		s.all, s.byName[o.name()] = append(s.all, o), o
		if uid := saved.GetUID(); uid != "" {
			s.byUID[uid] = o
		}
		switch o.name().kind {
		case guard.CRDKind:
			s.definitions[definedBy(o).GroupKind()] = o
		case revive.ClaimKind:
			s.claims[o.Namespace] = append(s.claims[o.Namespace], o)
		}
	}
	return s
}

// definedBy returns the names that a CRD gives its kind.
func definedBy(definition *savedObject) policy.Resource {
	plural, group, _ := strings.Cut(definition.Name, ".")
	shortNames, _, _ := unstructured.NestedStringSlice(definition.saved.Object, "spec", "names", "shortNames")
	return policy.Resource{Group: group, Name: plural, Kind: workload.String(definition.saved.Object, "spec", "names", "kind"), ShortNames: shortNames, Preferred: true}
}

// controllerOf returns nil unless the object has a controller that is in the backup.
func (s *savedObjects) controllerOf(o *savedObject) *savedObject {
	if reference := metav1.GetControllerOfNoCopy(o.saved); reference != nil {
		return s.byUID[reference.UID]
	}
	return nil
}

// claimsOf returns the claims that a StatefulSet made from its templates, and none for any other object.
func (s *savedObjects) claimsOf(o *savedObject) []*savedObject {
	if o.name().kind != revive.StatefulSetKind {
		return nil
	}
	return collect.Where(s.claims[o.Namespace], func(claim *savedObject) bool { return revive.IsClaimOfSet(o.saved, claim.Name) })
}

// wentWithClaim reports whether the object is a volume whose storage the cleanup destroyed by deleting its claim.
func (s *savedObjects) wentWithClaim(o *savedObject) bool {
	if o == nil || !revive.GoesWithClaim(o.saved) {
		return false
	}
	claim := revive.ClaimOf(o.saved)
	return s.byName[objectName{revive.ClaimKind, claim.Namespace, claim.Name}] != nil
}
