/* Questions about types. They are answered from clang's types, never from how one is spelled. */
#pragma once

#include "fold/syntax.h"

enum address_space {
    /* The numbers are libclang's. A value, which is in no memory, has none. */
    SPACE_NONE,
    SPACE_GLOBAL,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PRIVATE,
    SPACE_GENERIC,
};

enum address_space type_space(CXType type);
enum CXTypeKind type_kind(CXType type); /* under any typedefs */
bool type_is_integer(CXType type);
/* A floating-point scalar or vector. */
bool type_is_floating(CXType type);
bool type_is_array(CXType type);
/* An image or a sampler. These cannot be put in arrays, and are the same for every item. */
bool type_is_handle(CXType type);
bool type_is_const(CXType type);
bool type_is_volatile(CXType type);
/* Whether it is const through a typedef or a member, and so by no word of its own declaration. */
bool type_has_hidden_const(CXType type);

/* Whether it is, or holds, a struct that is packed tighter than its members' alignment. */
bool type_is_packed(CXType type);

/* The type without its qualifiers, as it is written at file scope. NULL if it cannot be. */
const char *type_at_file_scope(struct arena *arena, CXType type);
