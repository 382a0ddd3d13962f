#include "opencl/api/kept_queries.h"

#include "opencl/api/objects.h"

static bool reply_from(const struct build_set *builds, struct question question,
                       struct reply *reply)
{
    SCOPED_TEXT(answer);
    const struct build *build = build_set_newest(builds);
    if (!build || !kept_answers_find(&build->kept_answers, question, &reply->status, &answer))
        return false;
    if (reply->status == CL_SUCCESS)
        reply->status = answer_with(&answer, reply->size, reply->value, reply->needed);
    return true;
}

bool kept_reply_for_program(cl_program handle, struct question question, struct reply *reply)
{
    const struct program *program = program_find(handle);
    if (!program || !program->substitute)
        return false;
    struct build_set *builds = program_ref_builds(program);
    bool is_kept = reply_from(builds, question, reply);
    build_set_unref(builds);
    return is_kept;
}

bool kept_reply_for_kernel(cl_kernel handle, struct question question, struct reply *reply)
{
    const struct kernel *kernel = kernel_find(handle);
    question.kernel = kernel ? kernel->name : NULL;
    return kernel && reply_from(kernel->builds, question, reply);
}

/* Each exchange puts one kernel in its place for good, so `count` of them are enough. */
void kept_order_restore(cl_kernel *handles, cl_uint count)
{
    for (cl_uint i = 0, exchanges = 0; i < count && exchanges < count;) {
        cl_uint position = i;
        kept_reply_for_kernel(handles[i], (struct question){.topic = ABOUT_POSITION},
                              &(struct reply){sizeof position, .value = &position});
        if (position <= i || position >= count) {
            i++;
            continue;
        }
        cl_kernel displaced = handles[position];
        handles[position] = handles[i];
        handles[i] = displaced;
        exchanges++;
    }
}
