/*
 * How much of the trace each type of record may take, and what becomes of records past that.
 * trace_writer.c applies these limits to every type, so no caller can make the trace grow for ever.
 */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

/* Past its limit a record loses parts of its identity, in steps, and so shares its counters. */
enum merge_step {
    MERGE_NOTHING,
    MERGE_DETAILS, /* what varies from call to call; the place in the program stays */
    MERGE_PLACES,  /* all but what the totals and the verdict need */
    MERGE_STEPS
};

/* Room for any record that can be merged. */
union mergeable_record {
    struct trace_record head;
    struct trace_module module;
    struct trace_site site;
    struct trace_unfreed unfreed;
    struct trace_failure failure;
    struct trace_misuse misuse;
    struct trace_build build;
    struct trace_build_times build_times;
    struct trace_kernel kernel;
    struct trace_repair repair;
    struct trace_answer answer;
};

/* How many records like `model` there may be, for one to be added at this step. */
size_t trace_most_records(const struct trace_record *model, enum merge_step step);
/* How many bytes the texts of a type's records may take. */
size_t trace_most_text(enum trace_type owner);
/* What one more text of `size` bytes adds to the `used` bytes of its owner. 0 if it cannot fit. */
size_t trace_text_cost(enum trace_type owner, size_t used, size_t size);

/* Makes the merged form of `model`. `others` is TRACE_MERGED_TEXT. False if its type has none. */
bool trace_merge(const struct trace_record *model, enum merge_step step, trace_ref others,
                 union mergeable_record *merged);
