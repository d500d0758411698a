# Delve runs this first. It goes on to sim.DebuggerStop, which explains the three
# variables, and from there to the solution's code, without printing the stops on the way.

LONG_STRINGS = {"MaxStringLen": 4096}

def value(expression):
    return eval(None, expression, LONG_STRINGS).Variable.Value

def run_to(function, condition):
    stop = create_breakpoint({"FunctionName": function, "Line": -1, "Cond": condition}).Breakpoint
    raw_command("continue")
    clear_breakpoint(stop.ID)

def frames_above(file):
    files = [frame.Location.File for frame in stacktrace(-1, 64).Locations]
    return files.index(file) if file in files else 0

def main():
    run_to("github.com/raftlab/raftlab/sim.DebuggerStop", "")
    handler, file, ended = value("handler"), value("file"), value("ended")
    if handler:
        run_to(handler, "runtime.curg.goid == %d" % value("runtime.curg.goid"))
    elif ended:
        dlv_command("frame %d" % frames_above(file))
        return
    else:
        for _ in range(frames_above(file)):
            if frames_above(file) > 0:
                raw_command("stepOut")
    dlv_command("list")
