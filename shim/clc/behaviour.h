/* What one kernel, with all that it calls, can observe of its work-group. Errs towards "more". */
#pragma once

#include "clc/tokens.h"

/* In order: each level rules out more repairs than the one before. */
enum group_dependence {
    DEPENDS_ON_NOTHING,
    DEPENDS_ON_IDS,   /* reads its place in the group, or the group's size */
    DEPENDS_ON_PEERS, /* shares memory with other items, or waits for them */
    DEPENDENCE_UNKNOWN,
};

struct behaviour {
    enum group_dependence dependence;
    const char *evidence;   /* a clause such as "it uses barrier" */
    bool has_state;         /* the program has variables that a rebuilt one would not share */
    bool sees_whole_launch; /* it uses one of BUILTINS_OF_THE_WHOLE_LAUNCH */
    bool polls;             /* it has a loop that may wait for another group */
};

/* What each declaration of a program does, from which any kernel's behaviour follows. */
struct program_behaviour;

/* `code` is preprocessed. The result is in `kept`, and refers to nothing else. */
struct program_behaviour *program_behaviour_of(struct arena *arena, struct arena *kept,
                                               struct tokens code);
struct behaviour behaviour_of(struct arena *arena, struct program_behaviour *program,
                              const char *kernel);
