/* One capture file while it is written. After any failure, all later steps do nothing. */
#pragma once

#include "formats/capture_file.h"

#include <sys/types.h>

struct capture_output {
    struct capture_origin origin;
    pid_t process; /* that opened it */
    int folder;
    int file;
    struct text name;
    struct text part_name;
    struct text pending; /* small pieces, gathered into one write */
    uint64_t size;
    uint64_t whole_size; /* as the header on disk has it; 0 until the file has its name */
    uint64_t reserved;
    bool has_failed;
};

/* False if there is to be no file. Otherwise it must be closed. */
bool capture_output_open(struct capture_output *output, const char *call, const char *subject,
                         unsigned causes);
/* Makes sure that the limit leaves room for this many more bytes. */
bool capture_output_reserve(struct capture_output *output, uint64_t bytes);
void capture_output_add(struct capture_output *output, enum capture_record record,
                        const void *model);
/* Adds a record for each part of the model, but for the contents of memory. */
void capture_output_add_all(struct capture_output *output, const struct capture *capture);
/* Makes what was added readable, even if the process dies. If durable, even if the machine does. */
void capture_output_commit(struct capture_output *output, bool is_durable);
/* Removes the file, unless it is wanted and has been committed. Returns whether it stays. */
bool capture_output_close(struct capture_output *output, bool is_wanted);
