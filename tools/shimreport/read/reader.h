/* Adds traces to a report. What is the same in several of them becomes one entry. */
#pragma once

#include "shimreport/read/trace.h"

struct reader;

/* `sysroot` may be NULL. The reader lasts as long as the report. */
struct reader *reader_new(struct report *report, const char *sysroot);
void reader_add(struct reader *reader, const struct trace *trace);
