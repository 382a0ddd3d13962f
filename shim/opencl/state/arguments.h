/* A copy of what has been set on a kernel, so that it can be set on a rebuilt one. */
#pragma once

#include "formats/opencl_types.h"

#include <stdbool.h>
#include <string.h>

enum argument_form {
    ARGUMENT_UNSET,
    ARGUMENT_VALUE,
    ARGUMENT_SIZE_ONLY, /* local memory, or a null buffer */
    ARGUMENT_POINTER,   /* shared virtual memory */
};

struct argument {
    void *setter; /* the driver's function, which may be an extension's */
    cl_uint key;  /* the index, or the name of a piece of execution info */
    enum argument_form form;
    size_t size;
    void *large; /* holds the value if `small` cannot */
    uint64_t small[2];
};

struct arguments {
    struct argument *items;
    size_t count;
    bool is_incomplete; /* memory ran out */
};

/* `value` is the pointer itself for ARGUMENT_POINTER. */
void arguments_set(struct arguments *arguments, size_t position, const struct argument *argument,
                   const void *value);

/* Where the one with this key is, or would go. */
size_t arguments_position(const struct arguments *arguments, cl_uint key);
void arguments_copy(struct arguments *to, const struct arguments *from);
cl_int arguments_replay(const struct arguments *arguments, cl_kernel kernel);
void arguments_free(struct arguments *arguments);

/* The value, if it has the size of a handle; otherwise NULL. */
static inline const void *argument_as_handle(const struct argument *argument)
{
    const void *handle = NULL;
    if (argument->form == ARGUMENT_VALUE && argument->size == sizeof handle)
        memcpy(&handle, argument->small, sizeof handle);
    return handle;
}
