/* The words that OpenCL C defines, and what each lets a work-item learn about its group. */
#pragma once

#include "base/base.h"

enum builtin {
    BUILTIN_NONE,
    BUILTIN_KEYWORD,
    BUILTIN_QUALIFIER,
    BUILTIN_TYPE,
    BUILTIN_MACRO,       /* a constant that the compiler defines, the same in every build */
    BUILTIN_FUNCTION,    /* gives the same result in a group of any size */
    BUILTIN_GLOBAL_ID,   /* an id or size that stays when the groups are resized */
    BUILTIN_LOCAL_ID,    /* an item's place in its group, or the group's size */
    BUILTIN_GROUP_ID,    /* a group's place, or the number of groups */
    BUILTIN_LOCAL,       /* the qualifier of local memory */
    BUILTIN_GROUP_SCOPE, /* limits an atomic operation or a fence to the group */
    BUILTIN_FENCE,
    BUILTIN_BARRIER,
    BUILTIN_COPY, /* an asynchronous copy between local and global memory */
    BUILTIN_COPY_WAIT,
    BUILTIN_COLLECTIVE, /* any other function that a work-group or sub-group runs together */
    BUILTIN_RESERVED,   /* reaches past the language, to the compiler or the machine */
    BUILTIN_ATTRIBUTE,  /* harmless. Attributes have names of their own: see below */
    BUILTIN_COUNT
};

/* The functions that would answer differently in a part of a launch. */
#define BUILTINS_OF_THE_WHOLE_LAUNCH \
    " get_global_offset get_global_size get_global_linear_id get_group_id get_num_groups "

enum builtin builtin_of(const char *word);
/* The words of one kind, with a space before and after each. A family of words ends in a star. */
const char *builtin_words(enum builtin kind);

/* A keyword, a qualifier or a type, which is to say never a name that a program declares. */
bool builtin_is_vocabulary(const char *word);
bool builtin_is_harmless_attribute(const char *word);
