#include "opencl/compile/fold_process.h"

#include "base/shortages.h"
#include "formats/fold.h"
#include "opencl/compile/crash_marks.h"
#include "opencl/compile/helper_process.h"
#include "runtime/settings.h"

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

struct fold_answer fold_process_run(struct arena *arena, const char *const *command,
                                    const char *code)
{
    struct helper_result result = helper_run(
        arena, (struct helper_job){FOLD_TOOL, command, code, (unsigned)settings.fold_seconds});
    if (result.earlier_death)
        return (struct fold_answer){.obstacle = result.earlier_death,
                                    .advice = FOLD_AHEAD ". " CRASH_MARK_ADVICE};
    if (result.error && result.error != ETIMEDOUT)
        return fold_process_obstacle(arena, result.error);
    /* The tool inherits the filter, which may allow a new process but kill it at exec(). */
    if (result.is_sandboxed && !result.error && !*result.output)
        return (struct fold_answer){.obstacle =
                                        FOLD_TOOL " ended with no answer, under a seccomp filter",
                                    .advice = FOLD_AHEAD};
    return (struct fold_answer){.text = result.output};
}
