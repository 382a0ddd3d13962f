#include "shimreport/commands/endings.h"

#include "shimreport/read/trace.h"
#include "shimreport/render/terminal.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process has one trace for each program that it has been, by exec. */
struct image {
    const char *path;
    struct trace_ending ending;
};

struct trace_ending ending_of_status(int status, enum trace_ending_kind exit_kind)
{
    if (WIFSIGNALED(status))
        return (struct trace_ending){.kind = ENDING_SIGNAL, .number = (uint32_t)WTERMSIG(status)};
    return (struct trace_ending){.kind = exit_kind, .number = (uint32_t)WEXITSTATUS(status)};
}

static void write_ending(const struct image *image, struct trace_ending ending)
{
    ending.head = image->ending.head;
    ending.started_ns = image->ending.started_ns;
    int descriptor = open(image->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 || pwrite(descriptor, &ending, sizeof ending, ending.head.ref) < 0)
        print_error("cannot record in %s how the command ended: %s", image->path,
                    g_strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
}

static void keep_later(struct image *last, struct image other)
{
    bool is_later = !last->path || other.ending.started_ns > last->ending.started_ns;
    if (last->path)
        write_ending(is_later ? last : &other, (struct trace_ending){.kind = ENDING_EXEC});
    if (is_later)
        *last = other;
}

void endings_record(const GPtrArray *paths, int pid, int status)
{
    struct image last = {0};
    FOR_EACH (const char, path, paths) {
        struct pool *pool = pool_new();
        struct trace trace;
        const struct trace_ending *ending =
            !trace_open(pool, path, &trace) && trace.header.pid == (uint32_t)pid && !trace.is_live
                ? trace_following(&trace, TRACE_ENDING, NULL)
                : NULL;
        if (ending)
            keep_later(&last, (struct image){path, *ending});
        pool_free(pool);
    }
    /* A signal can still come after the exit handlers. */
    if (last.path && (last.ending.kind == ENDING_UNKNOWN || WIFSIGNALED(status)))
        write_ending(&last, ending_of_status(status, ENDING_NO_HANDLERS));
}
