"""What rules suggest prints is a sound rule file, whatever the names in the trace."""

import shutil

import pytest
from curing import suggest
from harness import APPS

pytestmark = pytest.mark.engine("oclgrind")

OUTCOMES = APPS / "outcomes"


def active(rules):
    return [line for line in rules.read_text().splitlines() if line and not line.startswith("#")]


def test_a_run_without_trouble_needs_no_rule(user):
    user.run(OUTCOMES, "works", 64)
    assert active(suggest(user)) == []
    user.run(OUTCOMES, "works", 1024)
    assert active(suggest(user)) == []


def test_a_strange_name_stays_text_and_still_matches(user):
    program = user.folder / '\'a, "b"]\n[x]\nfinish = yes #\x1b\udcff'
    shutil.copy(OUTCOMES, program)
    user.env["GPUSHIM_REPAIR"] = "off"
    user.run(program, "works", 1024, status=3)
    rules = suggest(user)
    assert "\x1b" not in rules.read_text()
    assert user.shimreport("rules", "check", rules).stdout == "1 sound rule\n"
    for command, is_meant in ((program, True), (OUTCOMES, False)):
        user.run(command, "works", 1024, GPUSHIM_RULES=rules, status=3)
        changes = [one["text"] for one in user.report()["changed_by"]]
        assert any("max-work-group = 256" in text for text in changes) == is_meant


def test_rules_that_were_used_are_kept_and_count_once(user):
    used = ["[used]", "kernel = *", "finish = yes", 'replace = kernel, "kernel /*, */"']
    mine = user.write("mine.rules", "\n".join([*used, "[idle]", "device = none", "finish = yes"]))
    user.run(OUTCOMES, "works", 64, GPUSHIM_RULES=mine)
    rules = suggest(user)
    assert active(rules) == used
    user.run(OUTCOMES, "works", 64, GPUSHIM_RULES=f"{mine}:{rules}")
    assert not any("mine.rules" in one["text"] for one in user.report()["changed_by"])
