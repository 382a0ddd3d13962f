/* The arguments of a function of any type: every register and stack word that one could be in. */
#pragma once

#include <stdint.h>

typedef uintptr_t word;

/* clang-format off */
#define EACH_WORD(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)
#define WORD_PARAMETER(n) word w##n,
#define ANY_PARAMETERS EACH_WORD(WORD_PARAMETER) double f0, double f1
/* clang-format on */

struct any_arguments {
    word words[18];
    double reals[2];
};

#define ONE_WORD(n) 0,
_Static_assert(sizeof((word[]){EACH_WORD(ONE_WORD)}) == sizeof((struct any_arguments){0}.words),
               "EACH_WORD names every word");

/* Gathers the ANY_PARAMETERS of the enclosing function. */
#define AS_WORD(n) w##n,
#define ANY_ARGUMENTS ((struct any_arguments){{EACH_WORD(AS_WORD)}, {f0, f1}})

/* Calls a function that returns a word at most. It ignores the arguments beyond its own. */
static inline word invoke_for_word(void *function, const struct any_arguments *arguments)
{
#define WORD_ARGUMENT(n) arguments->words[n],
    return ((word(*)(ANY_PARAMETERS))function)(EACH_WORD(WORD_ARGUMENT) arguments->reals[0],
                                               arguments->reals[1]);
}

/* The same for one that returns a status. */
static inline int invoke(void *function, const struct any_arguments *arguments)
{
    return (int)invoke_for_word(function, arguments);
}
