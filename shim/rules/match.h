/* Whether a rule is about a given device, program and kernel. */
#pragma once

#include "rules/rules.h"

struct device_identity {
    char name[256];
    char vendor[128];
    char driver[256];
};

/* A rule with a condition on something that is left out here does not match. */
struct subject {
    const struct device_identity *device;
    const char *kernel;
    uint64_t fingerprint;
    const char *source;  /* stands in for `kernel` where a whole program is in question */
    bool is_any_program; /* only the conditions on the device count */
};

bool rule_matches(const struct section *rule, const struct subject *subject);
/* The conditions that stay the same for the life of a process. */
bool rule_matches_process(const struct section *rule, const char *program, const char *command);
