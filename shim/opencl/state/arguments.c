#include "opencl/state/arguments.h"
#include "runtime/host.h"

#include <stdlib.h>
#include <string.h>

static const void *value_of(const struct argument *argument)
{
    if (argument->form == ARGUMENT_POINTER)
        return (const void *)(uintptr_t)argument->small[0];
    if (argument->form != ARGUMENT_VALUE)
        return NULL;
    return argument->large ? argument->large : argument->small;
}

RARE static bool make_room(struct arguments *arguments, size_t position)
{
    /* Far more than any kernel has, so a driver that takes any index cannot exhaust us. */
    const size_t most = 4096;
    if (position >= most)
        return false;
    SCOPED_UNINTERRUPTED;
    struct argument *items = realloc(arguments->items, (position + 1) * sizeof *items);
    if (!items)
        return false;
    memset(items + arguments->count, 0, (position + 1 - arguments->count) * sizeof *items);
    arguments->items = items;
    arguments->count = position + 1;
    return true;
}

void arguments_set(struct arguments *arguments, size_t position, const struct argument *argument,
                   const void *value)
{
    if (position >= arguments->count && !make_room(arguments, position)) {
        arguments->is_incomplete = true;
        return;
    }
    struct argument *slot = &arguments->items[position];
    void *old = slot->large;
    *slot =
        (struct argument){argument->setter, argument->key, argument->form, .size = argument->size};
    free(old);
    if (slot->form == ARGUMENT_POINTER)
        slot->small[0] = (uintptr_t)value;
    else if (slot->form == ARGUMENT_VALUE && slot->size <= sizeof slot->small)
        memcpy(slot->small, value, slot->size);
    else if (slot->form == ARGUMENT_VALUE && (slot->large = malloc(slot->size)))
        memcpy(slot->large, value, slot->size);
    else if (slot->form == ARGUMENT_VALUE)
        arguments->is_incomplete = true;
}

size_t arguments_position(const struct arguments *arguments, cl_uint key)
{
    size_t position = 0;
    while (position < arguments->count && arguments->items[position].key != key)
        position++;
    return position;
}

void arguments_copy(struct arguments *to, const struct arguments *from)
{
    to->is_incomplete = from->is_incomplete;
    for (size_t i = 0; i < from->count && !from->is_incomplete; i++)
        arguments_set(to, i, &from->items[i], value_of(&from->items[i]));
}

cl_int arguments_replay(const struct arguments *arguments, cl_kernel kernel)
{
    cl_int status = arguments->is_incomplete ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    for (size_t i = 0; i < arguments->count && status == CL_SUCCESS; i++) {
        const struct argument *argument = &arguments->items[i];
        __typeof__(&clSetKernelArgSVMPointer) set_pointer = argument->setter;
        __typeof__(&clSetKernelArg) set = argument->setter;
        if (argument->form == ARGUMENT_POINTER)
            status = set_pointer(kernel, argument->key, value_of(argument));
        else if (argument->form != ARGUMENT_UNSET)
            status = set(kernel, argument->key, argument->size, value_of(argument));
    }
    return status;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        free(arguments->items[i].large);
    free(arguments->items);
    *arguments = (struct arguments){0};
}
