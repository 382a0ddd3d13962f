"""shimreport doctor, on simulated boards and fake drivers."""

import html
import quopri
import re
import textwrap

import pytest
from harness import APPS, FAKE_CUDA, PYTHON, SOURCES, unwrapped
from test_repair import play


def doctor(user, *arguments, **variables):
    return unwrapped(user.shimreport("doctor", *arguments, **variables).stdout)


def adopt_rules(user):
    user.env["GPUSHIM_RULES"] = str(
        user.write("a.rules", user.shimreport("doctor", "--rules").stdout)
    )


def test_the_coral(user):
    text = doctor(user)
    assert "says that it allows groups of 1024, but only 256 work" in text
    assert "lists cl_khr_fp16, but its query gives an error (-30)" in text
    assert "driver OpenCL 1.2 V6.4.2.256507" in text
    optional = user.shimreport("doctor", "--rules").stdout.replace("app.py", "normalize.py")
    rules = user.write("a.rules", re.sub(r"^#(?! )", "", optional, flags=re.M))
    user.run(PYTHON, SOURCES / "normalize.py", GPUSHIM_REPAIR="off", GPUSHIM_RULES=rules)
    assert user.witnessed("refused") == []


def test_a_driver_that_overstates_its_limit(user):
    assert "groups of up to 100 work (it reports 256; refuses more with -54)" in doctor(
        user, SIMBOARD="coral,real_limit=100"
    )


def test_a_driver_that_accepts_what_it_cannot_run(user):
    user.env["SIMBOARD"] = "coral,silent=1"
    assert "accepts larger ones without running them" in doctor(user)
    adopt_rules(user)
    play(user, "assert_repaired(kernel(IDS))")


@pytest.mark.parametrize("fault, words", [("crashes", "crashed (Aborted)"), ("hangs", "hung")])
def test_a_driver_that_fails_in_a_probe(user, fault, words):
    doctor(user)  # so that the probes' builds are in PoCL's cache
    text = doctor(user, "--timeout=4", SIMBOARD=f"coral,{fault}=1")
    assert f"{words} on a group of 257" in text
    assert "max-work-group = 256" in text


def test_why_there_is_no_opencl_device(user):
    vendors = user.write("vendors/readme", "").parent
    text = doctor(user, OCL_ICD_VENDORS=vendors)
    assert f"there is no .icd file in {vendors}".replace(" ", "") in text.replace(" ", "")
    assert "No OpenCL or CUDA device was found" in text
    user.write("vendors/mali.icd", "libmali.so.9\n")
    assert "libmali.so.9: cannot open shared object file" in doctor(user, OCL_ICD_VENDORS=vendors)


def bug_report(user, **variables):
    return user.shimreport("doctor", **variables).stdout.split("For a bug report:")[1]


@pytest.mark.engine("oclgrind")
@pytest.mark.parametrize(
    "board",
    [
        "midgard,late=1,doubles=1,version=11",
        "vivante,real_limit=100,image_size=0,address_bits=64",
        "videocore,silent=1,allocation=1000000",
        "adreno,limit=64",
    ],
)
def test_a_board_is_rehearsed_from_its_bug_report(user, board):
    report = bug_report(user, SIMBOARD=board)
    quoted = "Hello,\r\n" + "".join(f"> {line} \r\n" for line in report.splitlines())
    saved = user.write("a report, quoted.txt", quoted.replace("   ", " \u00a0 "))
    assert bug_report(user, SIMBOARD=saved) == report
    # clinfo asks much that doctor does not.
    answers = [user.run("clinfo", "--raw", shim=False, SIMBOARD=it).stdout for it in (board, saved)]
    assert answers[0] == answers[1]


@pytest.mark.engine("oclgrind")
def test_a_rehearsed_board_refuses_and_is_repaired(user):
    saved = user.write("report.txt", bug_report(user, SIMBOARD="coral,limit=96"))
    user.env["SIMBOARD"] = f"{saved},units=3"
    assert "units 3;" in bug_report(user)
    play(user, "assert_repaired(kernel(IDS))")
    assert [repair["limit"] for repair in user.report()["repairs"]] == [96]


def as_mail(text):
    lines = (textwrap.fill(line, 40, break_long_words=False) for line in text.splitlines())
    return textwrap.indent("\n".join(lines), "> > ").encode()


PASTED = [
    as_mail,
    lambda text: as_mail(" ".join(text.split())),
    lambda text: quopri.encodestring(as_mail(text).replace(b" ", "\u00a0".encode())),
    lambda text: html.escape(text).replace("\n", "<br>").replace(" ", "&nbsp;").encode(),
    lambda text: text.replace("_", "\\_").encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: textwrap.indent(text, "Jan 01 00:00:07 board sh[412]: ").encode(),
]


@pytest.mark.engine("oclgrind")
def test_a_bug_report_loads_however_it_was_pasted_but_not_in_part(user):
    def clinfo(board):
        return user.run("clinfo", "--raw", shim=False, status=None, SIMBOARD=board)

    board, saved = "coral,silent=1", user.folder / "saved"
    report, answers = bug_report(user, SIMBOARD=board), clinfo(board).stdout
    for pasted in PASTED:
        saved.write_bytes(pasted(report))
        assert clinfo(saved).stdout == answers, saved.read_bytes()
    for line in re.findall(".*simboard:.*", report):
        saved.write_text(report.replace(line, ""))
        assert "are not all there" in clinfo(saved).stderr, line


def test_cuda_answers_that_make_no_sense(user):
    user.env.update(LD_LIBRARY_PATH=str(FAKE_CUDA), FAKECUDA="zluda=1", OCL_ICD_VENDORS="/nowhere")
    text = doctor(user)
    assert "Fake GPU [ZLUDA] reports a memory bus width of 0" in text
    assert "reports 0 registers for a block" in text
    adopt_rules(user)
    for linkage in ("shared", "static"):
        assert user.run(APPS / f"cuda_runtime-{linkage}", "attribute", 12).stdout == "65536"
    assert user.run(APPS / "cuda_runtime-shared", "attribute", 12, FAKECUDA="").stdout == "32768"
