/* What the words of OpenCL C let a work-item learn about its group. */
#pragma once

#include "base/base.h"

/* In order: each level rules out more repairs than the one before. */
enum awareness {
    AWARE_OF_NOTHING,
    AWARE_OF_IDS,   /* reads its place in the group, or the group's size */
    AWARE_OF_PEERS, /* shares memory with other items, or waits for them */
    AWARENESS_UNKNOWN,
};

/* What a mere mention of this word implies. */
enum awareness builtin_awareness(const char *word);
/* A keyword, or a type that the language defines. */
bool builtin_is_vocabulary(const char *word);
/* A function of the language whose result is the same in a group of any size. */
bool builtin_is_harmless_function(const char *word);
bool builtin_is_harmless_attribute(const char *word);
