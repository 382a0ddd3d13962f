/*
 * The code that a device's compiler sees. Conditions depend on macros that only that compiler
 * knows, so it is asked which branches it takes.
 */
#pragma once

#include "clc/tokens.h"

struct compiler {
    /* Builds `probe` with the program's options. Returns its kernels' names, with a space before
     * and after each, or NULL if it does not build. */
    const char *(*kernels_of)(struct arena *arena, const char *probe, void *context);
    void *context;
};

struct preprocessed {
    struct tokens tokens;
    bool uses_line_numbers;  /* some __LINE__ was given the value that clang would give it */
    bool tests_line_numbers; /* in a condition, so even the choice of code rests on that value */
    /* An id function whose name # or ## was applied to, so that it cannot become a macro. */
    const char *reused_id;
    const char *reused_launch_id; /* the same among BUILTINS_OF_THE_WHOLE_LAUNCH */
};

/* `source` has had its headers copied in. */
struct preprocessed preprocess(struct arena *arena, const char *source, const char *options,
                               struct compiler compiler);
/* The tokens of a text that has been preprocessed and laid out. Fails the arena if it has not. */
struct tokens preprocessed_tokens(struct arena *arena, const char *text);

/* Fails the arena unless the compiler gives __LINE__ the values that preprocess() does. */
void preprocess_check_line_numbers(struct arena *arena, struct compiler compiler);
