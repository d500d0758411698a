package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime/debug"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

type etcdStore struct{ client *clientv3.Client }

// startEtcd changes only etcd's quota, which a long run would reach.
func startEtcd(ctx context.Context, s *servers) (store, error) {
	addresses, err := freeAddresses(2 * serversEach)
	if err != nil {
		return nil, err
	}
	var forClients, forPeers, members []string
	for i := range serversEach {
		forClients = append(forClients, "http://"+addresses[i])
		forPeers = append(forPeers, "http://"+addresses[serversEach+i])
		members = append(members, fmt.Sprintf("s%d=%s", i, forPeers[i]))
	}
	for i := range serversEach {
		err := s.start("etcd", "--name", fmt.Sprint("s", i), "--data-dir", s.dataDir(i),
			"--listen-client-urls", forClients[i], "--advertise-client-urls", forClients[i],
			"--listen-peer-urls", forPeers[i], "--initial-advertise-peer-urls", forPeers[i],
			"--initial-cluster", strings.Join(members, ","), "--quota-backend-bytes", "8000000000",
			"--logger", "zap", "--log-level", "error")
		if err != nil {
			return nil, err
		}
	}

	client, err := clientv3.New(clientv3.Config{Endpoints: forClients, Logger: zap.NewNop()})
	if err != nil {
		return nil, err
	}
	// Talking to the leader alone spares etcd the forwarding, as the others are spared it.
	return etcdStore{client}, retry(ctx, func() error {
		for _, endpoint := range forClients {
			if status, err := client.Status(ctx, endpoint); err == nil && status.Leader == status.Header.MemberId {
				client.SetEndpoints(endpoint)
				return nil
			}
		}
		return errors.New("no leader")
	})
}

func (e etcdStore) put(ctx context.Context, key, value string) error {
	return retry(ctx, func() error {
		_, err := e.client.Put(ctx, key, value)
		return err
	})
}

// get is linearizable, which is etcd's default.
func (e etcdStore) get(ctx context.Context, key string) (string, error) {
	reply, err := e.client.Get(ctx, key)
	if err != nil || len(reply.Kvs) == 0 {
		return "", err
	}
	return string(reply.Kvs[0].Value), nil
}

func (e etcdStore) close() { _ = e.client.Close() }

func peerVersions() (string, error) {
	output, err := exec.Command("etcd", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%w; install etcd, or pass -alone", err)
	}
	versions, _, _ := strings.Cut(string(output), "\n")
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if strings.HasPrefix(module.Path, "github.com/hashicorp/raft") || module.Path == "go.etcd.io/etcd/client/v3" {
				versions += fmt.Sprintf(", %s %s", module.Path, module.Version)
			}
		}
	}
	return versions, nil
}
