"""The user's whole job: run the program, take the suggested rules, and run it again."""


def suggest(user):
    """Saves exactly what rules suggest prints for the newest trace, and returns the file."""
    return user.write("suggested.rules", user.shimreport("rules", "suggest").stdout)


def assert_cured(user, *command, reference=None, rounds=1, **variables):
    """The command fails under the shim. With the suggested rules it gives the reference's output.

    The reference is the stdout of the same command on an unrestricted board, unless it is given.
    Each of the `rounds` must still fail, and ends with a new suggestion. Returns the rules' text.
    """
    if reference is None:
        unrestricted = {**variables, "SIMBOARD": "pocl,unrestricted=1"}
        reference = user.run(*command, shim=False, **unrestricted).stdout
    assert reference
    for _ in range(rounds):
        failed = user.run(*command, status=None, **variables)
        assert failed.returncode != 0 or failed.stdout != reference, "it needs no rule"
        variables["GPUSHIM_RULES"] = suggest(user)
    rules = variables["GPUSHIM_RULES"].read_text()
    cured = user.run(*command, status=None, **variables)
    assert (cured.returncode, cured.stdout) == (0, reference), rules + cured.stderr
    return rules
