package patch

import "slices"

// A hook is one edit of a standard-library file. No hook adds a line, so stack
// traces and debuggers still agree with the installed source.
type hook struct {
	file string // under GOROOT/src
	old  string // must occur exactly once
	new  string
}

// hooks is everything that the simulator changes in Go. The functions that it
// calls are in _runtime.
var hooks = slices.Concat(scheduling, preemption, clocks, randomness, raceDetection, observation, endings, branches, memory)

const callerPC = "sys.GetCallerPC()"

// One goroutine has the turn, and the seed picks the next.
var scheduling = []hook{
	after("runtime/runtime2.go", "\tbubble  *synctestBubble", "; sim simG"),
	after("runtime/proc.go", "\tdefaultGOMAXPROCSUpdateEnable()", "; simStart()"),
	after("runtime/proc.go", "\tnewg.startpc = fn.fn", "; simSpawned(newg, callergp, parked)"),
	after("runtime/proc.go", "func runqput(pp *p, gp *g, next bool) {", "if simHold(gp) { return }"),
	replace("runtime/proc.go", "\t\tbubble.decActive()\n\t}\n\n\tschedule()", "\t\tbubble.decActive()\n\t}\nsimParked(gp)\n\tschedule()"),
	replace("runtime/proc.go", "\tgdestroy(gp)\n", "\tsimulated := gp.sim.node != nil; gdestroy(gp); if simulated { simPassTurn() }\n"),
	after("runtime/proc.go", "func gdestroy(gp *g) {", "simDestroyed(gp)"),
	after("runtime/debug.go", "func GOMAXPROCS(n int) int {", "n = 0"),
}

// Student code can lose the turn wherever it synchronizes.
var preemption = []hook{
	after("runtime/chan.go", "func chansend1(c *hchan, elem unsafe.Pointer) {", yield),
	after("runtime/chan.go", "func chanrecv1(c *hchan, elem unsafe.Pointer) {", yield),
	after("runtime/chan.go", "func chanrecv2(c *hchan, elem unsafe.Pointer) (received bool) {", yield),
	after("runtime/chan.go", "func selectnbsend(c *hchan, elem unsafe.Pointer) (selected bool) {", yield),
	after("runtime/chan.go", "func selectnbrecv(elem unsafe.Pointer, c *hchan) (selected, received bool) {", yield),
	after("runtime/select.go", "nsends, nrecvs int, block bool) (int, bool) {", yield),
	after("runtime/proc.go", "\nfunc Gosched() {", simulated("if sim.gosched("+callerPC+") { return }")),

	importRuntimeAndSys("sync/mutex.go", "sync"),
	after("sync/mutex.go", "\tmu isync.Mutex", "; holder runtime.SimHolder"),
	after("sync/mutex.go", "func (m *Mutex) Lock() {", lock("m")),
	after("sync/mutex.go", "func (m *Mutex) TryLock() bool {", "runtime."+yield),
	importRuntimeAndSys("sync/rwmutex.go", "sync"),
	after("sync/rwmutex.go", "type RWMutex struct {", "holder runtime.SimHolder"),
	after("sync/rwmutex.go", "func (rw *RWMutex) Lock() {", lock("rw")),
	after("sync/rwmutex.go", "func (rw *RWMutex) RLock() {", lock("rw")),
	after("sync/rwmutex.go", "func (rw *RWMutex) TryLock() bool {", "runtime."+yield),
	after("sync/rwmutex.go", "func (rw *RWMutex) TryRLock() bool {", "runtime."+yield),
	importRuntimeAndSys("sync/cond.go", "sync"),
	after("sync/cond.go", "func (c *Cond) Wait() {", "runtime."+yield),
}

const yield = "SimYield(" + callerPC + ")"

func lock(receiver string) string {
	args := "(&" + receiver + ".holder, " + callerPC + ")"
	return "runtime.SimLocking" + args + "; defer runtime.SimLocked" + args
}

// Clocks and timers are virtual, and belong to the caller's node.
var clocks = []hook{
	after("runtime/time.go", "func time_runtimeNow() (sec int64, nsec int32, mono int64) {", simulated("return simNow()")),
	after("runtime/time.go", "func time_runtimeNano() int64 {", simulated("return getg().sim.node.clock.read()")),
	after("runtime/time.go", "func timeSleep(ns int64) {", simulated("simSleep(ns, "+callerPC+"); return")),
	after("runtime/time.go", "arg any, c *hchan) *timeTimer {", simulated("return simNewTimer(when, period, f, arg)")),
	after("runtime/time.go", "func stopTimer(t *timeTimer) bool {", "if t.isFake { return simStopTimer(t) }"),
	after("runtime/time.go", "func resetTimer(t *timeTimer, when, period int64) bool {", "if t.isFake { return simResetTimer(t, when, period) }"),
	after("runtime/sema.go", "func internal_sync_nanotime() int64 {", simulated("return sim.now")),
	importRuntimeAndSys("time/time.go", "time"),
	after("time/time.go", "func Now() Time {", readClock),
	after("time/time.go", "func Since(t Time) Duration {", readClock),
	after("time/time.go", "func Until(t Time) Duration {", readClock),
}

const readClock = "runtime.SimReadClock(" + callerPC + ")"

func simulated(code string) string { return "if getg().sim.node != nil { " + code + " }" }

// Whatever Go leaves to chance, or to addresses, comes from the seed.
var randomness = []hook{
	after("runtime/rand.go", "func rand() uint64 {", simulated("return simMapSeed")),
	replace("math/rand/rand.go", "runtime_rand runtime.rand", "runtime_rand runtime.simRand"),
	replace("math/rand/v2/rand.go", "runtime_rand runtime.rand", "runtime_rand runtime.simRand"),
	replace("os/tempfile.go", "runtime_rand runtime.rand", "runtime_rand runtime.simRand"),
	importRuntime("crypto/internal/sysrand/rand.go", "sysrand"),
	after("crypto/internal/sysrand/rand.go", "func Read(b []byte) {", "runtime.SimReadRandom(b); if true { return }"),

	replace("runtime/select.go", "cheaprandn(uint32(norder + 1))", "simRand() % uint64(norder+1)"),
	after("runtime/chan.go", "\tbubble   *synctestBubble", "; serial uintptr"),
	after("runtime/chan.go", "\tc.dataqsiz = uint(size)", "; c.serial = simChannels.Add(1)"),
	replace("runtime/select.go", "return uintptr(unsafe.Pointer(c))", "return c.serial"),

	// The portable hash with fixed keys lays a map out alike on every processor.
	after("internal/runtime/maps/runtime_alg.go", "func AlgInit() {",
		"for i := range hashkey { hashkey[i] = uintptr(0x2545f491 * (2*i + 1)) }; if true { return }"),
	after("runtime/map.go", "func mapIterStart(t *abi.MapType, m *maps.Map, it *maps.Iter) {", "simRangeOverMap()"),
	replace("internal/runtime/maps/table.go", "it.entryOffset = rand()", "it.entryOffset = simMapOffset()"),
	replace("internal/runtime/maps/table.go", "it.dirOffset = rand()", "it.dirOffset = simMapOffset() >> 32"),
	after("internal/runtime/maps/runtime.go", "func rand() uint64", "\n//go:linkname simMapOffset\nfunc simMapOffset() uint64"),
}

// Printing and pooling must not order goroutines in the race detector's eyes.
var raceDetection = []hook{
	after("runtime/proc.go", "func execute(gp *g, inheritTime bool) {", "simRaceListen(gp.sim.quiet == 0)"),
	replace("runtime/race.go", "\tracecall(&__tsan_go_start, spawng.racectx,", "\tsimRace.threads++; racecall(&__tsan_go_start, spawng.racectx,"),
	after("runtime/race.go", "func racectxstart(pc, spawnctx uintptr) uintptr {", "simRace.threads++"),
	// Under the detector a pool drops values at random, which would change what it remembers.
	after("sync/pool.go", "func (p *Pool) Put(x any) {", "if race.Enabled || !runtime.SimQuiet() { return }"),
	after("sync/pool.go", "func (p *Pool) Get() any {", "if !runtime.SimQuiet() { if p.New == nil { return nil }; return p.New() }"),
	mapRead("", "unsafe.Pointer"), mapRead("_fast32", "uint32"), mapRead("_fast64", "uint64"), mapRead("_faststr", "string"),
	after("os/file.go", "func (f *File) Write(b []byte) (n int, err error) {", quietly),
	replace("log/log.go", "\tl.outMu.Lock()\n\tdefer l.outMu.Unlock()\n\t_, err", quietly+"; l.outMu.Lock()\n\tdefer l.outMu.Unlock()\n\t_, err"),
	importRuntime("log/slog/handler.go", "slog"),
	replace("log/slog/handler.go", "\th.mu.Lock()", quietly+"; h.mu.Lock()"),
}

// mapRead keeps the line of a read like m[key] in a race's report. Go loses it in a call.
func mapRead(variant, key string) hook {
	name := "runtime_mapaccess1" + variant
	return after("internal/runtime/maps/runtime"+variant+".go",
		"func "+name+"(typ *abi.MapType, m *Map, key "+key+") unsafe.Pointer {",
		"if race.Enabled && m != nil { race.ReadPC(unsafe.Pointer(m), "+callerPC+", abi.FuncPCABIInternal("+name+")) }")
}

const quietly = "runtime.SimEnter(); defer runtime.SimLeave()"

// A traced run sees print-outs, and the end of each critical section.
var observation = []hook{
	after("os/file.go", "\tn, e := f.write(b)", "; if f == Stdout || f == Stderr { runtime.SimPrinted(b) }"),
	after("runtime/print.go", "\trecordForPanic(b)", "; simPrintPiece(b)"),
	after("runtime/print.go", "\t\tunlock(&debuglock)\n\t}", "; simPrintEnd()"),
	after("sync/mutex.go", "func (m *Mutex) Unlock() {", unlocking),
	after("sync/rwmutex.go", "func (rw *RWMutex) Unlock() {", unlocking),
	after("sync/cond.go", "\tt := runtime_notifyListAdd(&c.notify)", "; "+unlocking),
}

const unlocking = "runtime.SimUnlocking(" + callerPC + ")"

// A run that is about to die gets to say where.
var endings = []hook{
	replace("runtime/panic.go", "\tpreprintpanics(&p)", `SimAbort("panic", p.arg); preprintpanics(&p)`),
	after("runtime/panic.go", "func sync_fatal(s string) {", `SimAbort("fatal error", s)`),
	after("runtime/panic.go", "func internal_sync_fatal(s string) {", `SimAbort("fatal error", s)`),
	after("os/proc.go", "func Exit(code int) {", `runtime.SimAbort("exit", code)`),
}

// A hunt steers by the counters that the compiler adds for Go's fuzzer.
var branches = []hook{
	replace("internal/fuzz/counters_supported.go", "// coverage of a test execution.", "//go:linkname coverage"),
}

// A run is short: a third of its time would go to fresh pages and to growing stacks.
var memory = []hook{
	replace("runtime/proc.go", "newg = malg(stackMin)", "newg = malg(int32(startingStackSize - stackSystem))"),
	after("runtime/mem.go", "\tsysMapOS(v, n, vmaName)", "; if n >= pallocChunkBytes { sysHugePage(v, n) }"),
}

func replace(file, old, new string) hook { return hook{file, old, new} }

func after(file, anchor, code string) hook { return replace(file, anchor, anchor+code) }

func importRuntime(file, pkg string) hook {
	return replace(file, "\npackage "+pkg+"\n", "\npackage "+pkg+`; import "runtime"`+"\n")
}

func importRuntimeAndSys(file, pkg string) hook {
	return replace(file, "\npackage "+pkg+"\n", "\npackage "+pkg+`; import ("runtime"; "internal/runtime/sys")`+"\n")
}
