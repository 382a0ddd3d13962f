/*
 * Nothing but its name says what an unlisted function does. Its parameters are unknown, so it gets
 * every word that an argument could be in, and only containment reads through any of them.
 *
 * A call is recorded as unfollowed unless the name shows that it neither makes, frees nor runs
 * anything. The report then says that the run was not seen whole.
 */
#include "opencl/api/unlisted.h"

#include "opencl/api/entry.h"
#include "opencl/contain/unlisted.h"
#include "opencl/state/setters.h"
#include "policy/containment.h"
#include "record/unfollowed.h"

#include <fnmatch.h>

struct sort {
    const char *pattern;
    bool returns_status;
    bool is_followed;
};

/* The first row that matches applies. */
static const struct sort sorts[] = {
    {"clCommandNDRange*", .returns_status = true},
    {"clCommand*", .returns_status = true, .is_followed = true},
    {"clGet*Info*", .returns_status = true, .is_followed = true},
    {"clGet*", .is_followed = true},
    {"clSetKernel*", .returns_status = true, .is_followed = true},
    {"clSet*", .is_followed = true},
    {"clUpdateMutableCommands*", .returns_status = true, .is_followed = true},
    {"clLogMessages*", .is_followed = true},
    {"clEnqueueMap*", .returns_status = false},
    {"clEnqueue*", .returns_status = true},
    {"clRetain*", .returns_status = true},
    {"clRelease*", .returns_status = true},
    {"*", .returns_status = false},
};

static const struct sort *sort_of(const char *name)
{
    const struct sort *sort = sorts;
    while (fnmatch(sort->pattern, name, 0) != 0)
        sort++;
    return sort;
}

static word handle(struct cl_call *call, const struct any_arguments *arguments)
{
    const char *name = call->base.origin.call->name;
    const struct sort *sort = sort_of(name);
    if (!sort->is_followed) {
        cl_has_unseen_objects = true;
        unfollowed_record(&call->base.origin);
    }
    cl_call_await_turn(call, NO_ROW);
    word result;
    AS_THE_PROGRAM(&call->base, result = invoke_for_word(call->real, arguments));
    if (sort->returns_status)
        call->status = MIN((cl_int)result, CL_SUCCESS);
    if (opencl_is_setter(name))
        setters_note_unlisted_call((cl_kernel)arguments->words[0]);
    return result;
}

/* It reads more words than its caller passed, which lie harmlessly in that caller's frame. */
UNSANITIZED word unlisted_forward(double ticket, ANY_PARAMETERS)
{
    struct any_arguments arguments = ANY_ARGUMENTS;
    struct cl_call call = {0};
    struct loan loan = {&call,
                        .is_entered = cl_call_enter(&call, ticket, __builtin_return_address(0))};
    if (LOAD(containment_is_on))
        contain_lend_unlisted(&loan, &arguments);
    word result =
        loan.is_entered ? handle(&call, &arguments) : invoke_for_word(call.real, &arguments);
    loan_end(&loan);
    if (loan.is_entered)
        cl_call_leave(&call);
    return result;
}
