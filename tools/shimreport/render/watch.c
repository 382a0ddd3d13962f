/* One screen of shimreport watch. */
#include "shimreport/analyse/compare.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    ROWS_SHOWN = 15,
    /* Drivers take memory in large pieces, and keep some for reuse. */
    LEAST_KERNEL_GROWTH = 16 * 1024 * 1024,
};

static const char *format_change(struct pool *pool, const struct change *change)
{
    if (!change)
        return "";
    if (change->bytes == 0)
        return pool_printf(pool, "%+" PRId64, change->objects);
    return pool_printf(pool, "%+" PRId64 " (%c%s)", change->objects, change->bytes > 0 ? '+' : '-',
                       format_bytes(pool, (uint64_t)ABS(change->bytes)));
}

static const char *format_rate(struct pool *pool, const struct site *site)
{
    if (site->per_second > 0)
        return pool_printf(pool, "%+.1f", site->per_second);
    return site->growth == GROWTH_STEADY ? "growing" : "";
}

/* What the shim did not see grow is the driver's own, or was made through another API. */
static void print_kernel_memory(const struct terminal *terminal, struct pool *pool,
                                const struct report *first, const struct process *now)
{
    const char *text = format_kernel_memory(pool, now);
    if (text)
        terminal_paragraph(terminal, STYLE_PLAIN, "  ", text);
    const struct process *then = report_same_process(first, now);
    if (!then || !then->kernel.source || !now->kernel.source)
        return;
    int64_t seen = (int64_t)(process_held_bytes(now) - process_held_bytes(then));
    int64_t counted = (int64_t)(now->kernel.bytes - then->kernel.bytes);
    if (counted < LEAST_KERNEL_GROWTH)
        return;
    bool is_drivers = seen < counted / 2;
    terminal_paragraph(
        terminal, is_drivers ? STYLE_YELLOW : STYLE_PLAIN, "  ",
        pool_printf(
            pool, "Since the first reading, Linux's count grew by %s and the shim's by %s. %s",
            format_bytes(pool, (uint64_t)counted), format_bytes(pool, (uint64_t)MAX(seen, 0)),
            !is_drivers ? "So the growth is the program's."
            : now->objects >= then->objects + GROWTH_LEAST
                ? "The rest may be what the driver spends on the program's new objects."
                : "So the growth is the driver's, or comes from an API that the shim does not "
                  "see."));
}

void render_watch(const struct report *first, const struct report *now, const GPtrArray *changed)
{
    struct pool *pool = now->pool;
    struct terminal terminal = terminal_for(stdout);
    g_autoptr(GHashTable) changes = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct change, change, changed)
        g_hash_table_insert(changes, (void *)change->site, change);
    fputs(isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 ? "\033[H\033[J" : "\n",
          stdout);
    FOR_EACH (struct process, process, now->processes) {
        terminal_paragraph(
            &terminal, STYLE_BOLD, "",
            pool_printf(pool, "%s (pid %u%s): %s, %s held; %s, %s", process->program,
                        (unsigned)process->pid, process->state == PROCESS_RUNNING ? "" : ", ended",
                        format_count(pool, process->objects, "object", "objects"),
                        format_bytes(pool, process->bytes),
                        format_count(pool, process->launches, "launch", "launches"),
                        format_count(pool, process->failures, "failure", "failures")));
        if (process->contained_objects > 0)
            terminal_paragraph(
                &terminal, STYLE_PLAIN, "  ",
                pool_printf(pool, "Contained, of those: %s, %s.",
                            format_count(pool, process->contained_objects, "object", "objects"),
                            format_bytes(pool, process->contained_bytes)));
        print_kernel_memory(&terminal, pool, first, process);
    }
    GPtrArray *cells = pool_list(pool);
    ADD_ROW(cells, "held", "change", "a second", "call", "where");
    for (guint i = 0; i < MIN(now->leaks->len, ROWS_SHOWN); i++) {
        const struct site *site = now->leaks->pdata[i];
        ADD_ROW(cells, format_held(pool, site),
                format_change(pool, g_hash_table_lookup(changes, site)), format_rate(pool, site),
                site->call, format_place(pool, site->stack));
    }
    terminal_table(&terminal, "frrll", cells);
    FOR_EACH (const char, warning, now->warnings)
        terminal_paragraph(&terminal, STYLE_YELLOW, "Warning: ", warning);
    fflush(stdout);
}
