/* A rule that would cure something in a report, and how a suggester makes one. */
#pragma once

#include "rules/rules.h"
#include "shimreport/model.h"

/* Every text is given raw. It is quoted, and made harmless, when it is printed. */
struct suggestion {
    const char *name;   /* a later run's suggestion replaces the rule of the same name */
    const char *reason; /* whole sentences, for the comment above it */
    bool is_optional;   /* unproven, or not needed: it is printed as a comment */

    /* Conditions besides the run's programs. With no device, all the run's devices are named. */
    const char *device;
    bool is_for_any_device; /* for a key that acts before there is a device */
    const char *kernel;
    uint64_t fingerprint;

    struct finding *cures; /* may be NULL. Its advice then points to rules suggest */
    GPtrArray *actions;    /* lines. With none, only the reason is printed */
};

struct suggestions {
    struct report *report;
    GPtrArray *list;
};

/* Adds a copy of `model`. If there is one of that name already, returns that one instead. */
struct suggestion *suggestion_add(struct suggestions *suggestions, struct suggestion model);
/* Adds the line "key = item", unless it is there. */
void suggestion_set(struct suggestions *suggestions, struct suggestion *suggestion,
                    enum rule_key key, const char *item);
/* The value with which a rule's key acted in this run, or NULL if it did not. */
const char *suggestions_in_force(const struct suggestions *suggestions, enum rule_key key);
/* The first finding of a type, or NULL. */
struct finding *suggestions_finding(const struct suggestions *suggestions, const char *type);
/* The finding about a program that failed, or launched nothing, though no call failed. Or NULL. */
struct finding *suggestions_giving_up(const struct suggestions *suggestions);

#define SUGGESTER(name) void suggest_##name(struct suggestions *suggestions);
#include "shimreport/suggest/suggesters.def"
#undef SUGGESTER
