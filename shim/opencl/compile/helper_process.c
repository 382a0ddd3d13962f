/*
 * Every container has a seccomp filter, and nearly all allow new processes. A few sandboxes kill
 * the process that asks for one, and a filter cannot be read beforehand. So under a filter the
 * start of a helper is covered by a crash mark, and the same program does not try it again.
 */
#include "opencl/compile/helper_process.h"

#include "base/files.h"
#include "base/spawn.h"
#include "opencl/compile/crash_marks.h"
#include "runtime/claims.h"
#include "runtime/host.h"

#include <stdlib.h>

/* The program, and what the kernel says of this thread's filters. NULL if it has none. */
static const char *describe_sandbox(struct arena *arena)
{
    const char *status = file_read_into(arena, "/proc/thread-self/status", NULL);
    status = status ? status : file_read_into(arena, "/proc/self/status", NULL);
    if (status && (!strstr(status, "\nSeccomp:") || strstr(status, "\nSeccomp:\t0")))
        return NULL;
    const char *count = status ? strstr(status, "\nSeccomp_filters:") : NULL;
    char *path = realpath("/proc/self/exe", NULL);
    struct text description = {0};
    text_printf(&description, "%s starts a process under %ld filters",
                path ? path : program_invocation_name,
                count ? strtol(strchr(count, ':') + 1, NULL, 10) : 1);
    free(path);
    const char *kept = arena_adopt(arena, &description);
    return kept ? kept : "";
}

static const char *earlier_death(struct arena *arena, const char *sandbox)
{
    SCOPED_TEXT(key);
    struct text reason = {0};
    text_add(&key, sandbox);
    return crash_mark_explain(&key, &reason) ? arena_adopt(arena, &reason) : NULL;
}

/* The helper is a claim, since a signal handler may jump out of the wait. Returns 0 or an error. */
static int start_marked(struct helper_job job, const char *sandbox, struct claim *started)
{
    SCOPED_UNINTERRUPTED;
    SCOPED_CRASH_MARK(mark);
    SCOPED_TEXT(key);
    SCOPED_TEXT(activity);
    if (sandbox) {
        text_add(&key, sandbox);
        text_printf(&activity, "starting %s under a seccomp filter", job.name);
        crash_mark_set(&mark, &key, text_string(&activity));
    }
    struct helper *helper = spawn_start(job.command, job.input, job.seconds);
    if (!helper)
        return errno;
    *started = claim_begin(CLAIM_PRIVATE, spawn_end, helper);
    return 0;
}

struct helper_result helper_run(struct arena *arena, struct helper_job job)
{
    const char *sandbox = describe_sandbox(arena);
    struct helper_result result = {.earlier_death = sandbox ? earlier_death(arena, sandbox) : NULL,
                                   .is_sandboxed = sandbox != NULL};
    struct claim helper = {0};
    if (result.earlier_death || (result.error = start_marked(job, sandbox, &helper)))
        return result;
    struct text output = {0};
    result.error = spawn_read(helper.object, &output);
    claim_undo(&helper);
    result.size = output.length;
    result.output = arena_adopt(arena, &output);
    if (!result.output)
        result.error = ENOMEM;
    return result;
}
