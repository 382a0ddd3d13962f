/* --fail-on: what makes a run fail. */
#pragma once

#include "shimreport/commands/commands.h"

/* A gate is a set of these. */
enum {
    FAIL_ON_LEAKS = 1,
    FAIL_ON_ERRORS = 2,
    FAIL_ON_UNSEEN = 4,
};

/* Adds what a list such as "leaks,errors" names. Prints an error if it returns false. */
bool gate_parse(const char *list, unsigned *gate);
/* A gate never passes what it could not see whole. It then says why, and gives STATUS_TROUBLE. */
enum exit_status gate_judge(unsigned gate, const struct report *report);
