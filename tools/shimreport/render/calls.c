/* The log of calls. It may have millions of entries, so each is written as it is met. */
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

void render_calls(const struct report *report, FILE *file)
{
    fputs("     seconds   thread   took (us)  call\n", file);
    FOR_EACH (struct process, process, report->processes) {
        FOR_EACH (struct logged_call, call, process->calls) {
            g_autoptr(GString) line = g_string_new(NULL);
            g_string_printf(line, "%12.6f %8u %11.1f  %s", (double)call->start_ns / 1e9,
                            (unsigned)call->thread, (double)call->duration_ns / 1e3, call->name);
            if (call->subject)
                g_string_append_printf(line, " %s", call->subject);
            if (call->status != 0)
                g_string_append_printf(line, " = %d", (int)call->status);
            terminal_line(&(struct terminal){.file = file}, STYLE_PLAIN, "", line->str);
        }
    }
}

static void print_event(FILE *file, const char *separator, json_t *event)
{
    fputs(separator, file);
    json_dumpf(event, file, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(event);
}

void render_chrome_trace(const struct report *report, FILE *file)
{
    const char *separator = "\n";
    fputs("{\"traceEvents\":[", file);
    FOR_EACH (struct process, process, report->processes) {
        print_event(file, separator,
                    json_pack("{ss ss sI s{ss}}", "ph", "M", "name", "process_name", "pid",
                              (json_int_t)process->pid, "args", "name", process->program));
        separator = ",\n";
        FOR_EACH (struct logged_call, call, process->calls)
            print_event(file, separator,
                        json_pack("{ss ss sI sI sf sf s{si ss*}}", "ph", "X", "name", call->name,
                                  "pid", (json_int_t)process->pid, "tid", (json_int_t)call->thread,
                                  "ts", (double)call->start_ns / 1e3, "dur",
                                  (double)call->duration_ns / 1e3, "args", "status",
                                  (int)call->status, "subject", call->subject));
    }
    fputs("\n]}\n", file);
}
