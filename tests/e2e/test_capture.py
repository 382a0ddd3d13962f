"""What GPUSHIM_CAPTURE saves, and that the program does not notice.

Kernels really run here. Where any driver will do, Oclgrind does, as it compiles quickly.
"""

import signal
import time

import pytest
from captures import saved, words
from harness import APPS, shim_lines
from replaying import OCLGRIND

APP = APPS / "captured"
NUMBERS = list(range(1024))
UNSET, VALUE, LOCAL, NULL, MEMORY, SVM_POINTER, SAMPLER, OPAQUE = range(8)


def capture(user, scenario, *more, what="*", board="coral", **options):
    user.result = user.run(APP, scenario, *more, GPUSHIM_CAPTURE=what, SIMBOARD=board, **options)
    return saved(user)


def added(numbers, times=1):
    return [number + 7 * times for number in numbers]


def reasons(saved_one):
    return " ".join(obstacle.reason for obstacle in saved_one.obstacle)


def test_the_first_launch_of_a_repair_is_saved_with_what_ran(user):
    (one,) = capture(user, "repaired", what="repairs")
    assert user.result.stdout == "518\n"
    assert user.witnessed("ran") == ["place"]
    assert (one.origin.causes, one.origin.call) == (1, "clEnqueueNDRangeKernel")
    assert "GC7000L" in one.device.name
    assert (one.device.max_group, one.device.max_items) == (1024, (1024, 1024, 1024))
    assert (one.launch.kernel, one.launch.max_group) == ("place", 256)
    assert one.launch.offset == one.launch.local == vars(one.launch)["global"] == (512, 0, 0)
    assert one.unit[0].text.startswith("kernel void add(")
    assert (one.repair.strategy, one.repair.local) == ("virtualise", (256, 0, 0))
    assert "gpushim" in one.repair.text
    assert not one.repair.is_forced
    assert [(a.kind, a.memory) for a in one.argument[:2]] == [(MEMORY, 0)] * 2
    assert words(one.argument[2].value) == [7]
    (memory,) = one.memory
    assert words(memory.before) == NUMBERS
    assert words(memory.after) == NUMBERS[:512] + added(range(512))
    assert (one.outcome.status, one.outcome.late_status, one.obstacle) == (0, 0, [])


def test_a_forced_repair_is_marked_and_its_wrong_result_is_kept(user):
    rules = user.write("force.rules", "[forced]\nkernel = place\nforce = resize\n")
    (one,) = capture(user, "repaired", what="repairs", GPUSHIM_RULES=rules)
    assert (one.repair.strategy, one.repair.is_forced, one.repair.text) == ("resize", 1, None)
    assert words(one.memory[0].after)[512:] == added(range(256)) * 2


def test_values_null_buffers_and_local_memory(user):
    failed, one = capture(user, "arguments", what="mixed,failures")
    assert (failed.outcome.status, failed.origin.call) == (-52, "clEnqueueTask")
    assert failed.argument[5].kind == UNSET
    assert not one.launch.has_local
    assert [a.kind for a in one.argument] == [MEMORY, NULL, NULL, LOCAL, VALUE, VALUE]
    assert not any(a.may_be_null for a in one.argument)
    assert one.argument[3].size == 8
    assert words(one.argument[5].value) == NUMBERS[:8]
    assert words(one.memory[0].after)[0] == 9


def test_a_driver_that_cannot_describe_parameters_leaves_nulls_marked(user):
    _, one = capture(user, "arguments", what="mixed", board="coral,version=11")
    assert [a.may_be_null for a in one.argument] == [0, 1, 1, 1, 1, 0]


def test_sub_buffers_share_the_part_of_their_parent_that_they_reach(user):
    parts, whole = capture(user, "aliases")
    parent, to, source = parts.memory
    assert [(m.parent, m.origin, m.size) for m in (to, source)] == [(0, 0, 1024), (0, 512, 1024)]
    assert [a.memory for a in parts.argument[:2]] == [1, 2]
    assert (to.before, source.after) == (None, None)
    assert words(parent.before) == NUMBERS[256:640]
    assert words(parent.after) == added(range(384, 448)) + NUMBERS[320:640]
    assert [(m.origin, m.size) for m in whole.memory] == [(0, 4096), (1536, 1024)]


def test_buffers_that_are_mapped_or_closed_to_the_host(user):
    (one,) = capture(user, "unreadable")
    assert [words(m.after) for m in one.memory] == [added(NUMBERS), NUMBERS]


def test_a_buffer_larger_than_one_copy(user):
    (one,) = capture(user, "large")
    assert words(one.memory[0].after) == [7] * (5 * 2**18 - 1) + [42]


def test_images_of_every_type_and_a_sampler(user):
    (one,) = capture(user, "images")
    flat, line, lines, layers, cube, buffer, view = one.memory
    images = (flat, line, lines, layers, cube, view)
    regions = [(4, 4, 1), (4, 1, 1), (4, 2, 1), (4, 4, 2), (4, 4, 2), (4, 1, 1)]
    assert [image.region for image in images] == regions
    assert len({image.image_type for image in images}) == 6
    assert {(i.channel_order, i.channel_type, i.element_size) for i in images} == {
        (0x10B5, 0x10D9, 16)
    }
    packed = [32 * row + n for row in range(4) for n in range(16)]
    assert (flat.row_pitch, words(flat.before)) == (128, packed)
    assert words(flat.after) == packed[:20] + NUMBERS[84:88] + packed[24:]
    for memory in (line, lines, layers, cube, buffer):
        assert words(memory.before) == words(memory.after) == NUMBERS[: memory.size // 4]
    assert (view.has_parent, view.parent, view.before) == (1, 5, None)
    how = one.argument[6]
    assert (how.kind, how.addressing_mode, how.filter_mode) == (SAMPLER, 0x1132, 0x1140)


def test_svm_pointers_keep_their_offsets(user):
    one, stray = capture(user, "svm", board="pocl")
    assert [(a.kind, a.memory, a.offset) for a in one.argument[:2]] == [
        (SVM_POINTER, 0, 400),
        (SVM_POINTER, 0, 2000),
    ]
    assert words(one.memory[0].before) == NUMBERS
    assert words(one.memory[0].after) == NUMBERS[:100] + added(range(500, 564)) + NUMBERS[164:]
    assert stray.argument[1].kind == OPAQUE
    assert "argument 1 is a pointer" in reasons(stray)


def test_headers_are_as_they_were_at_the_build(user):
    user.write("include/amount.h", "#define AMOUNT 7\n")
    (one,) = capture(user, "headers", **OCLGRIND)
    (unit,), (header,) = one.unit, one.header
    assert header.path.endswith("include/amount.h")
    assert header.text == "#define AMOUNT 7\n"
    assert header.text in unit.text
    assert "#include" not in unit.text
    assert unit.source.startswith("#include")
    assert unit.options == "-I include"


def test_a_program_that_came_as_a_binary(user):
    (one,) = capture(user, "binary", **OCLGRIND)
    assert one.unit[0].binary == (user.folder / "binary").read_bytes()
    assert one.unit[0].binary_options == "-DFROM_BINARY"
    assert words(one.memory[0].after) == added(NUMBERS)


def test_a_linked_program_and_a_link_that_fails(user):
    failed, one = capture(user, "linked", what="add,failures")
    assert (failed.origin.call, failed.launch, len(failed.unit)) == ("clLinkProgram", None, 1)
    assert failed.outcome.status < 0
    assert [unit.options for unit in one.unit] == ["", "-DN=7"]
    assert "#define AMOUNT seven()" in one.unit[0].text
    assert (one.link.options, one.obstacle) == ("", [])


def test_failed_builds_are_saved_once_each_with_their_logs(user):
    built, refused, compiled, late = capture(
        user, "bad_builds", what="failures", board="coral,asynchronous=1"
    )
    assert (built.unit[0].text, built.unit[0].options) == ("kernel void k() { oops; }", "-DX=1")
    assert (built.outcome.status, built.launch, built.obstacle) == (-11, None, [])
    assert (refused.outcome.status, refused.unit[0].options) == (-43, "-cl-std=CL2.0")
    assert compiled.origin.call == "clCompileProgram"
    for one, word in ((built, "oops"), (compiled, "missing"), (late, "later")):
        assert word in one.unit[0].text
        assert word in one.outcome.log


@pytest.mark.parametrize(
    ("board", "items", "statuses"),
    [
        ("coral", 512, (-54, 0)),
        ("coral,late=1", 512, (0, -5)),
        ("coral,watchdog=100", 128, (0, -5)),
    ],
)
def test_a_failure_is_saved_and_the_launches_that_worked_are_not(user, board, items, statuses):
    (one,) = capture(user, "ends_badly", items, what="failures", board=board, GPUSHIM_REPAIR="off")
    assert (one.outcome.status, one.outcome.late_status) == statuses
    assert words(one.memory[0].before) == added(range(64), 5) + NUMBERS[64:]
    assert one.memory[0].after is None
    alone = user.run(APP, "ends_badly", items, shim=False, SIMBOARD=board)
    assert user.result.stdout == alone.stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("scenario", "board"), [("ends_badly", "coral,crashes=1"), ("crashes", "coral")]
)
def test_a_crash_in_the_driver_or_the_kernel_leaves_the_launch(user, scenario, board):
    (one,) = capture(user, scenario, 512, what="failures", board=board, status=None)
    assert user.result.returncode < 0
    assert (one.outcome, one.memory[0].after) == (None, None)
    assert words(one.memory[0].before)[64:] == NUMBERS[64:]


def test_a_kill_in_the_launch_leaves_it(user):
    process = user.start(APP, "ends_badly", 512, GPUSHIM_CAPTURE="add", SIMBOARD="coral,hangs=1")
    try:
        deadline = time.monotonic() + 120
        while len(list(user.folder.glob("*.captures/*.capture"))) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        process.send_signal(signal.SIGKILL)
        process.communicate()
    one = saved(user)[-1]
    assert (one.launch.local[0], one.outcome) == (512, None)
    assert words(one.memory[0].before) == added(range(64), 5) + NUMBERS[64:]


def test_launches_behind_a_user_event_do_not_hang_and_a_free_one_is_still_saved(user):
    held, free = capture(user, "gated", what="repairs,failures")
    assert "user event" in reasons(held)
    assert held.unit[0].text
    assert held.memory[0].before is None
    assert len([line for line in shim_lines(user.result) if "user event" in line]) == 1
    assert words(free.memory[0].before) == added(NUMBERS, 30)
    assert words(free.memory[0].after) == added(NUMBERS, 31)


def test_an_out_of_order_queue_waits_only_for_the_wait_list(user):
    user.run(APP, "out_of_order", SIMBOARD="coral")  # so that no kernel is compiled below
    (one,) = capture(user, "out_of_order", what="repairs")
    assert words(one.memory[0].before) == added(NUMBERS)
    assert words(one.memory[0].after) == added(NUMBERS, 2)


@pytest.mark.threads
def test_threads_with_shared_and_own_queues(user):
    all_of_them = capture(user, "threads", what="repairs,failures", GPUSHIM_CAPTURE_LAUNCHES=12)
    assert len(all_of_them) == 12
    for one in all_of_them:
        assert words(one.memory[0].after) == added(words(one.memory[0].before))


def test_a_launch_from_a_callback_on_the_drivers_only_thread(user):
    (one,) = capture(user, "from_a_callback", what="repairs", POCL_MAX_PTHREAD_COUNT=1)
    assert "callback" in reasons(one)
