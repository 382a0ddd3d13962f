/*
 * Whether a run did its work on a device. The shim's last line and every view of shimreport judge
 * that here, from the same records, and so say it in the same words.
 */
#pragma once

#include "formats/trace.h"

/* Those of several records, or of several processes, are combined with |. */
enum work_sign {
    SIGN_LAUNCHED = 1,
    SIGN_MAPPED = 2,
    SIGN_USED_MEMORY = 4, /* or a stream, whose captured work owns its memory */
    SIGN_MADE_PROGRAM = 8,
    SIGN_READ_LIMIT = 16,
    SIGN_MISSED_FUNCTION = 32,
    SIGN_FOUND_DEVICE = 64,
    SIGN_MISSED_DEVICE = 128,
    SIGN_MISSED_PLATFORM = 256,
    SIGN_MADE_NO_CALL = 512, /* for a command that left no trace */
    SIGN_UNFOLLOWED = 1024,  /* a call that may have been a launch; it has a finding of its own */
    SIGN_MISSED_LIBRARY = 2048,
    SIGN_FOUND_PLATFORM = 4096,
};

enum work {
    WORK_DONE,
    WORK_NO_CALL,
    WORK_NO_LIBRARY,
    WORK_NO_PLATFORM,
    WORK_NO_DEVICE,
    WORK_ONLY_READ_LIMITS,
    WORK_MISSED_FUNCTION,
    WORK_NO_LAUNCH,
};

/* The types that have any signs, and then 0. */
extern const enum trace_type work_record_types[];
/* The record must be whole for its type. */
unsigned work_signs_of(const struct trace_record *record);
enum work work_judge(unsigned signs);
/* A sentence without its full stop. NULL for WORK_DONE. */
const char *work_title(enum work work);
