"""A repair that killed a process is not built again, and nothing else is held against it."""

import os
import signal

import pytest
from harness import PYTHON, shim_lines
from test_repair import OPENING, play, reason

pytestmark = pytest.mark.engine("oclgrind")

REPAIRED = "assert_repaired(kernel(IDS))"
REFUSED = "assert_refused(kernel(IDS))"
ANNOUNCEMENT = (
    "gpushim: building a repair of k (virtualise) for Vivante OpenCL Device GC7000L.6214.0000."
)


def marks(user):
    return list((user.home / "cache/gpushim").glob("building-*"))


def test_only_a_real_compile_is_announced(user):
    assert shim_lines(play(user, REPAIRED))[0] == ANNOUNCEMENT
    assert not any("building" in line for line in shim_lines(play(user, REPAIRED)))
    assert marks(user) == []


@pytest.mark.parametrize(
    "option, status, activity",
    [
        ("compiler_crashes=1", -signal.SIGABRT, "compiling this repair"),
        ("compiler_crashes=2", -signal.SIGABRT, "compiling this repair"),
        ("compiler_crashes=3", -signal.SIGABRT, "launching this repair for the first time"),
        ("compiler_exits=1", 1, "compiling this repair"),
    ],
)
def test_a_compiler_that_kills_the_process(user, option, status, activity):
    user.env["SIMBOARD"] = f"coral,{option}"
    assert shim_lines(play(user, REPAIRED, status=status))[0] == ANNOUNCEMENT
    (mark,) = marks(user)

    result = play(user, REFUSED + "\nassert run(kernel(PLAIN), [1024], [1024])[0] == 0")
    assert reason(user) == (
        f"an earlier process crashed or was killed while it was {activity}, "
        f"and left the mark {mark}"
    )
    assert "delete that file" in result.stderr
    play(user, "assert_repaired(kernel(IDS + ' '))", SIMBOARD="coral")
    play(user, REFUSED, SIMBOARD="coral")
    mark.unlink()
    play(user, REPAIRED, SIMBOARD="coral")


def test_a_probe_that_kills_the_process(user):
    user.env["SIMBOARD"] = "coral,compiler_crashes=1"
    script = "assert_refused(kernel('#ifdef X\\n#endif\\n' + IDS))"
    assert "building a probe" in play(user, script, status=-signal.SIGABRT).stderr
    play(user, script)
    assert "while it was compiling a probe for this repair" in reason(user)


def start_stalled(user, script):
    """Starts a process, and returns it with the gate that its repair's build is waiting at."""
    opening = "import os\nk = kernel(IDS)\nos.mkfifo('gate')\nprint(flush=True)\n"
    program = user.write("stalled.py", OPENING + opening + script)
    process = user.start(PYTHON, program, SIMBOARD_GATE="gate")
    assert process.stdout.readline() == "\n"
    gate = (user.folder / "gate").open("w")
    os.remove(user.folder / "gate")
    assert len(marks(user)) == 1
    return process, gate


def test_a_process_that_is_still_building_refuses_nobody(user):
    process, gate = start_stalled(user, "assert_repaired(k)")
    with process, gate:
        play(user, REPAIRED)
    assert process.returncode == 0
    assert marks(user) == []


def test_an_exit_on_another_thread_leaves_no_mark(user):
    script = """
import ctypes, sys, threading
out = words(2048)
k.set_arg(0, out)
size, pointer = ctypes.c_size_t, ctypes.c_void_p
sizes = [ctypes.byref(size(n)) for n in (2048, 1024)]
arguments = (pointer(queue.int_ptr), pointer(k.int_ptr), 1, None, *sizes, 0, None, None)
enqueue = ctypes.CDLL("libOpenCL.so.1").clEnqueueNDRangeKernel
threading.Thread(target=enqueue, args=arguments).start()
sys.stdin.read()
ctypes.CDLL(None).exit(3)
"""
    process, gate = start_stalled(user, script)
    with gate:
        process.communicate()
    assert process.returncode == 3
    assert marks(user) == []


def test_a_process_that_is_killed_while_it_builds(user):
    process, gate = start_stalled(user, "assert_repaired(k)")
    with gate, process:
        process.kill()
    assert "If it was only interrupted" in play(user, REFUSED).stderr
