package labrpc

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/simrt"
	"github.com/raftlab/raftlab/labgob"
)

// A Server holds the handlers of one machine. It is safe for concurrent use.
type Server struct {
	handlers map[string]*handler
}

type handler struct {
	receiver, function reflect.Value
	args, reply        reflect.Type // as declared
}

// NewServer serves each receiver under the name of its type. A handler is any
// exported method with two parameters, the second a pointer, and no result.
func NewServer(receivers ...any) *Server {
	server := &Server{handlers: map[string]*handler{}}
	for _, receiver := range receivers {
		value := reflect.ValueOf(receiver)
		service := reflect.Indirect(value).Type().Name()
		for method := range value.Type().Methods() {
			signature := method.Type // the receiver is its first parameter
			if signature.NumIn() == 3 && signature.NumOut() == 0 && signature.In(2).Kind() == reflect.Pointer {
				server.handlers[service+"."+method.Name] = &handler{value, method.Func, signature.In(1), signature.In(2)}
			}
		}
	}
	return server
}

// Dispatch runs one request's handler on the calling goroutine.
func (s *Server) Dispatch(method string, request []byte) (reply []byte, err error) {
	decoded, err := s.Decode(method, request)
	if err != nil {
		return nil, err
	}
	if reply, err = encode(decoded.Run()); err != nil {
		return nil, fmt.Errorf("encoding the reply: %w", err)
	}
	return reply, nil
}

// A Request is a call that is ready to run.
type Request struct {
	handler     *handler
	args, reply reflect.Value
}

// Run calls the handler, and returns a pointer to its reply.
func (r Request) Run() any {
	r.handler.function.Call([]reflect.Value{r.handler.receiver, r.args, r.reply})
	return r.reply.Interface()
}

// Decode is the first half of Dispatch. Its result shares no memory with request.
func (s *Server) Decode(method string, request []byte) (Request, error) {
	simrt.Enter()
	defer simrt.Leave()
	h := s.handlers[method]
	if h == nil {
		return Request{}, fmt.Errorf("no such handler. A handler is an exported method with two "+
			"parameters, the second a pointer, and no result; this server has: %s",
			strings.Join(slices.Sorted(maps.Keys(s.handlers)), ", "))
	}
	var target, args reflect.Value
	if h.args.Kind() == reflect.Pointer {
		target = reflect.New(h.args.Elem())
		args = target
	} else {
		target = reflect.New(h.args)
		args = target.Elem()
	}
	if err := labgob.Unmarshal(request, target.Interface()); err != nil {
		return Request{}, fmt.Errorf("decoding the arguments: %w", err)
	}
	return Request{h, args, reflect.New(h.reply.Elem())}, nil
}
