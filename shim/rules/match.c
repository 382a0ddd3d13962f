#include "rules/match.h"

#include "clc/tokens.h"

#include <stdlib.h>

static bool allows(const struct section *rule, enum rule_key key, const char *text)
{
    return rule->values[key].count == 0 || (text && patterns_match(rule->values[key], text));
}

static bool allows_fingerprint(struct strings fingerprints, uint64_t fingerprint)
{
    for (size_t i = 0; fingerprint && i < fingerprints.count; i++) {
        if (strtoull(fingerprints.items[i], NULL, 16) == fingerprint)
            return true;
    }
    return fingerprints.count == 0;
}

struct kernel_search {
    struct arena arena;
    const char *source;
    struct strings patterns;
    bool is_found;
};

static void search_for_kernel(void *context)
{
    struct kernel_search *search = context;
    source_check_size(&search->arena, search->source);
    struct tokens tokens = tokens_of_source(&search->arena, search->source);
    for (size_t i = 1; i < tokens.count && !search->is_found; i++)
        search->is_found = word_is_among(tokens.items[i - 1].text, " void ) ") &&
                           tokens_have(tokens, i + 1, "(") && tokens.items[i].kind == TOKEN_WORD &&
                           patterns_match(search->patterns, tokens.items[i].text);
}

static bool allows_kernel(const struct section *rule, const struct subject *subject)
{
    if (allows(rule, RULE_KERNEL, subject->kernel))
        return true;
    struct kernel_search search = {.source = subject->source,
                                   .patterns = rule->values[RULE_KERNEL]};
    if (subject->source)
        arena_try(&search.arena, search_for_kernel, &search);
    arena_free(&search.arena);
    return search.is_found;
}

bool rule_matches(const struct section *rule, const struct subject *subject)
{
    return allows(rule, RULE_DEVICE, subject->device->name) &&
           allows(rule, RULE_VENDOR, subject->device->vendor) &&
           allows(rule, RULE_DRIVER, subject->device->driver) &&
           (subject->is_any_program ||
            (allows_fingerprint(rule->values[RULE_SOURCE], subject->fingerprint) &&
             allows_kernel(rule, subject)));
}

bool rule_matches_process(const struct section *rule, const char *program, const char *command)
{
    return allows(rule, RULE_PROGRAM, program) && allows(rule, RULE_COMMAND, command);
}
