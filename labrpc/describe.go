package labrpc

import (
	"reflect"
	"runtime"
)

// A Signature describes a handler, so that a trace can show its messages.
type Signature struct {
	Function    string       // as a debugger names it
	Args, Reply reflect.Type // without the pointers that the handler takes
}

// Signature returns that of the handler for method, if there is one.
func (s *Server) Signature(method string) (signature Signature, found bool) {
	h := s.handlers[method]
	if h == nil {
		return signature, false
	}
	signature = Signature{Function: runtime.FuncForPC(h.function.Pointer()).Name(), Args: h.args, Reply: h.reply.Elem()}
	if h.args.Kind() == reflect.Pointer {
		signature.Args = h.args.Elem()
	}
	return signature, true
}
