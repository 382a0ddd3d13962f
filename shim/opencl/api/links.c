/*
 * Linking. The callback is given the new program, and may use or even release it before
 * clLinkProgram() has returned. So whichever sees the program first enters it in the ledger.
 */
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/api/omissions.h"
#include "opencl/compile/pipeline.h"
#include "opencl/driver/programs.h"
#include "opencl/features/capture_builds.h"
#include "opencl/state/programs.h"
#include "opencl/state/substitutes.h"
#include "runtime/locks.h"

#include <stdatomic.h>
#include <stdlib.h>

struct link {
    program_callback callback;
    void *data;
    struct trace_call call;
    trace_ref stack;
    struct cl_call caller;  /* a copy, to reach the driver from the callback */
    struct recipe *recipe;  /* until the program is entered */
    bool is_entered;        /* under LOCK_LINKS */
    _Atomic int references; /* the call, and the callback */
};

static void enter(struct link *link, cl_program handle)
{
    KEEP_ERRNO;
    SCOPED_LOCK(LOCK_LINKS);
    if (!handle || link->is_entered)
        return;
    link->is_entered = true;
    program_made(handle);
    recipe_give(program_find(handle), link->recipe);
    ledger_add(&(struct origin){&link->call, .stack = link->stack},
               (struct new_object){.handle = handle, .kind = KIND_PROGRAM});
}

static void link_unref(struct link *link, int references)
{
    KEEP_ERRNO;
    if (atomic_fetch_sub(&link->references, references) > references)
        return;
    if (!link->is_entered)
        recipe_free(link->recipe);
    free(link);
}

static void on_linked(cl_program handle, void *data)
{
    struct link *link = data;
    enter(link, handle);
    capture_linked(&link->caller, handle, CL_SUCCESS);
    BACK_IN_THE_PROGRAM(link->callback(handle, link->data));
    link_unref(link, 1);
}

/* Returns the list to give the driver. `room` holds it. */
static const cl_program *with_substitutes(cl_uint count, const cl_program *inputs,
                                          struct text *room)
{
    for (cl_uint i = 0; inputs && i < count; i++)
        text_append(room, &(cl_program){substitute_or_own(inputs[i])}, sizeof(cl_program));
    return room->length > 0 && !room->failed ? (const void *)room->data : inputs;
}

cl_program cl_link_program(struct cl_call *call, cl_context context, cl_uint device_count,
                           const cl_device_id *devices, const char *options, cl_uint input_count,
                           const cl_program *inputs, program_callback callback, void *data,
                           cl_int *status)
{
    struct origin *origin = &call->base.origin;
    struct recipe *recipe = recipe_of_link(options, input_count, inputs);
    struct link *link = callback ? malloc(sizeof *link) : NULL;
    if (link)
        *link = (struct link){callback, data,   *origin->call,  origin_stack(origin),
                              *call,    recipe, .references = 2};
    SCOPED_TEXT(room);
    const cl_program *code = with_substitutes(input_count, inputs, &room);
    cl_program handle =
        CALL_DRIVER(call, clLinkProgram, context, device_count, devices, options, input_count, code,
                    link ? on_linked : callback, link ? link : data, status);
    if (!handle && !(link && link->is_entered))
        capture_not_linked(call, context, recipe, *status);
    if (link) {
        enter(link, handle);
        link_unref(link, compile_has_begun(*status) ? 1 : 2);
    } else {
        object_created(call, handle, KIND_PROGRAM);
        recipe_give(handle ? program_find(handle) : NULL, recipe);
    }
    if (*status == CL_SUCCESS)
        omissions_inherit(handle, input_count, inputs);
    /* A failed link may still give a program, to hold its log. */
    if (handle && *status != CL_SUCCESS && ledger_holds(handle, FAMILY_COUNTED)) {
        call->detail = program_ask_log(call, handle);
        capture_linked(call, handle, *status);
    }
    return handle;
}
