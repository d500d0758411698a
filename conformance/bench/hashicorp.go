package main

import (
	"context"
	"net/rpc"
	"os"
	"strconv"
	"sync/atomic"
)

type hashicorpStore struct {
	servers []*rpc.Client
	leader  atomic.Int32
}

func startHashicorp(ctx context.Context, s *servers) (store, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(2 * serversEach)
	if err != nil {
		return nil, err
	}
	forClients, forPeers := addresses[:serversEach], addresses[serversEach:]
	for i, address := range forClients {
		if err := s.start(self, append([]string{serverArgument, s.dataDir(i), address, strconv.Itoa(i)}, forPeers...)...); err != nil {
			return nil, err
		}
	}
	h := &hashicorpStore{servers: make([]*rpc.Client, serversEach)}
	for i, address := range forClients {
		err := retry(ctx, func() (err error) {
			h.servers[i], err = rpc.Dial("tcp", address)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *hashicorpStore) call(ctx context.Context, method string, args, reply any) error {
	return retry(ctx, func() error {
		leader := h.leader.Load()
		err := h.servers[leader].Call(method, args, reply)
		if err != nil {
			h.leader.CompareAndSwap(leader, (leader+1)%serversEach)
		}
		return err
	})
}

func (h *hashicorpStore) put(ctx context.Context, key, value string) error {
	return h.call(ctx, "MapStore.Put", Pair{key, value}, new(bool))
}

func (h *hashicorpStore) get(ctx context.Context, key string) (value string, err error) {
	err = h.call(ctx, "MapStore.Get", key, &value)
	return value, err
}

func (h *hashicorpStore) close() {
	for _, server := range h.servers {
		_ = server.Close()
	}
}
