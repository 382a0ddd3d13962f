/*
 * Every container has a seccomp filter, and nearly all allow new processes. A few sandboxes kill
 * the process that asks for one, and a filter cannot be read beforehand. So under a filter the
 * start of the tool is covered by a crash mark, and the same program does not try it again.
 */
#include "opencl/compile/fold_process.h"

#include "base/files.h"
#include "base/shortages.h"
#include "base/spawn.h"
#include "formats/fold.h"
#include "opencl/compile/crash_marks.h"
#include "runtime/claims.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <stdlib.h>

#define FOLD_AHEAD \
    "Run shimreport fold on this trace, and name the folder that it writes in GPUSHIM_RULES"

struct fold_answer fold_process_obstacle(struct arena *arena, int error)
{
    const char *shortage = shortage_name(error);
    return (struct fold_answer){
        .obstacle = arena_printf(arena, FOLD_TOOL " could not be started (%s)",
                                 shortage ? shortage : strerror(error)),
        .advice = shortage ? SHORTAGE_ADVICE : FOLD_AHEAD,
        .may_pass = shortage != NULL,
    };
}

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
    text_printf(&description, "%s starts " FOLD_TOOL " under %ld filters",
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
static int start_marked(const char *const *command, const char *code, const char *sandbox,
                        struct claim *started)
{
    SCOPED_UNINTERRUPTED;
    SCOPED_CRASH_MARK(mark);
    SCOPED_TEXT(key);
    if (sandbox) {
        text_add(&key, sandbox);
        crash_mark_set(&mark, &key, "starting " FOLD_TOOL " under a seccomp filter");
    }
    struct helper *helper = spawn_start(command, code, (unsigned)settings.fold_seconds);
    if (!helper)
        return errno;
    *started = claim_begin(CLAIM_PRIVATE, spawn_end, helper);
    return 0;
}

struct fold_answer fold_process_run(struct arena *arena, const char *const *command,
                                    const char *code)
{
    const char *sandbox = describe_sandbox(arena);
    const char *death = sandbox ? earlier_death(arena, sandbox) : NULL;
    if (death)
        return (struct fold_answer){.obstacle = death, .advice = FOLD_AHEAD ". " CRASH_MARK_ADVICE};
    struct claim helper = {0};
    int error = start_marked(command, code, sandbox, &helper);
    if (error)
        return fold_process_obstacle(arena, error);
    struct text output = {0};
    error = spawn_read(helper.object, &output);
    claim_undo(&helper);
    const char *text = arena_adopt(arena, &output);
    if (!text || (error && error != ETIMEDOUT))
        return fold_process_obstacle(arena, text ? error : ENOMEM);
    /* The tool inherits the filter, which may allow a new process but kill it at exec(). */
    if (sandbox && !error && !*text)
        return (struct fold_answer){.obstacle =
                                        FOLD_TOOL " ended with no answer, under a seccomp filter",
                                    .advice = FOLD_AHEAD};
    return (struct fold_answer){.text = text};
}
