package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

const (
	pingTimeout = 8 * time.Second
	// pingRetries is how often the first request obeys a Retry-After, where later ones do so ten times.
	pingRetries = 2
)

// A Contact is what the first request to a server gave.
type Contact struct {
	// Ahead is how far the server's clock is ahead of the local one.
	Ahead time.Duration
	// ClusterID is set by Meet, if the user may read it.
	ClusterID string
}

// Ping fails within seconds if the server cannot be reached or rejects the credentials, so that a
// command says so once and not for every object.
func Ping(ctx context.Context, config *rest.Config) (Contact, error) {
	return firstRequest(config, func(c *Clients) (string, error) {
		return "", c.REST.Get().AbsPath("/version").MaxRetries(pingRetries).Do(ctx).Error()
	})
}

// identify is a Ping that asks which cluster this is, and so saves a round trip.
func identify(ctx context.Context, config *rest.Config) (Contact, error) {
	return firstRequest(config, func(c *Clients) (string, error) {
		id, err := clusterID(ctx, c.Core.RESTClient().Get().MaxRetries(pingRetries))
		if apierrors.IsNotFound(err) {
			return "", nil
		}
		return id, err
	})
}

func firstRequest(config *rest.Config, send func(*Clients) (clusterID string, err error)) (Contact, error) {
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, pingTimeout)
	clients, err := NewClients(config)
	if err != nil {
		return Contact{}, err
	}
	id, err := send(clients)
	var answer apierrors.APIStatus
	switch {
	case apierrors.IsForbidden(err):
		err = nil // It answered, and the command's own requests will name what is missing.
	case errors.As(err, &answer) && !apierrors.IsUnauthorized(err):
		err = fmt.Errorf("%s does not answer as a working API server: %w", Address(config.Host), err)
	}
	return Contact{Ahead: clients.clock.ahead(), ClusterID: id}, Explain(err)
}
