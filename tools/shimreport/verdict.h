/* What can be said of a run as a whole. Every view, and --fail-on, asks here. */
#pragma once

#include "formats/work.h"
#include "shimreport/model.h"

/* Whether the run was seen whole, did its work, and has no finding. */
bool report_is_all_clear(const struct report *report);
/* "Nothing is wrong: ..." if it is all clear, and otherwise the title of the first finding. */
const char *report_verdict(const struct report *report);
/* Whether --fail-on leaks applies. */
bool report_has_leaks(const struct report *report);
/* Whether --fail-on errors applies. */
bool report_has_errors(const struct report *report);

unsigned report_work_signs(const struct report *report);
/* One process that falls short decides it, whatever the others did. */
enum work report_work(const struct report *report);
enum work process_work(const struct process *process);
/* Whether it found no device, or gave up. A parent may well leave the launches to its workers. */
bool process_fell_short(const struct process *process);

static inline bool work_lacks_a_device(enum work work)
{
    return work == WORK_NO_PLATFORM || work == WORK_NO_DEVICE;
}

/* 0 unless the process is known to have exited with another status. */
unsigned process_exit_status(const struct process *process);
/* Whether it is known to have ended by its own choice, and with success. */
bool process_ended_well(const struct process *process);
/* The call that it died in, or NULL. */
const struct thread_call *process_fatal_call(const struct process *process);

/* Whether it rests on a rule's word, with no proof that it keeps the result. */
bool repair_is_unproven(const struct repair *repair);
/* A rule asked for it to be split, and its groups broke no limit. */
bool repair_is_only_split(const struct repair *repair);
