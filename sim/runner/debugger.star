# Delve runs this first. It goes on to sim.DebuggerStop, and from there to the
# solution's own code, without printing the stops on the way.

SIM = "github.com/raftlab/raftlab/sim"

def run_to(function, condition):
    stop = create_breakpoint({"FunctionName": function, "Line": -1, "Cond": condition}).Breakpoint
    state = raw_command("continue").State
    clear_breakpoint(stop.ID)
    return state

def main():
    run_to(SIM + ".DebuggerStop", "")
    handler = eval(None, "handler").Variable.Value
    frames = eval(None, "frames").Variable.Value
    if handler:
        run_to(handler, "runtime.curg.goid == %d" % eval(None, "runtime.curg.goid").Variable.Value)
    else:
        for _ in range(frames):
            raw_command("stepOut")
    dlv_command("list")
