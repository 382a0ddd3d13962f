#include "shimreport/progress.h"

#include "shimreport/render/terminal.h"

#include <unistd.h>

enum {
    PATIENCE_US = 300000,
    INTERVAL_US = 100000,
};

static gint64 due_us;
static bool is_shown;

void progress_show(const char *what, size_t done, size_t total)
{
    gint64 now_us = g_get_monotonic_time();
    if (due_us == 0)
        due_us = now_us + PATIENCE_US;
    if (now_us < due_us)
        return;
    due_us = now_us + INTERVAL_US;
    g_autofree char *safe = terminal_defuse(what);
    is_shown = isatty(STDERR_FILENO) && total > 0;
    if (is_shown)
        fprintf(stderr, "\rreading %.50s: %2d%%", safe,
                (int)(100.0 * (double)done / (double)total));
}

void progress_end(void)
{
    if (is_shown)
        fprintf(stderr, "\r%70s\r", "");
    is_shown = false;
}
