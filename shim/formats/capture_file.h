/*
 * How a capture is laid out on disk, and how its files are named.
 *
 * A header is followed by records. A record is an item whose value is a list of fields, and a field
 * is an item too. The writer appends records, and then raises the header's `size`. So a file whose
 * writer was killed is whole up to that size, and one that is shorter has been cut.
 */
#pragma once

#include "formats/capture.h"

#define CAPTURE_MAGIC "GPUCAPT\032"
#define CAPTURE_FOLDER_SUFFIX ".captures"
#define CAPTURE_FILE_SUFFIX ".capture"

enum {
    CAPTURE_VERSION = 1,
    /* Set in the number of a record or field that a reader must not skip. */
    CAPTURE_ESSENTIAL = 0x8000,
};

struct capture_file_header {
    char magic[8];
    uint64_t version;
    uint64_t size;     /* of the part of the file that is whole */
    uint64_t checksum; /* of the above */
};

/* The value follows, and then one to eight zeros, up to a multiple of 8 bytes. */
struct capture_item {
    uint64_t number;
    uint64_t size;
};

/* A record's last field. It continues a hash over each item's head, and each field's value. */
enum {
    CAPTURE_CHECKSUM_FIELD = 0
};

enum capture_record {
    CAPTURE_RECORD_ORIGIN = 1,
    CAPTURE_RECORD_DEVICE,
    CAPTURE_RECORD_UNIT,
    CAPTURE_RECORD_HEADER,
    CAPTURE_RECORD_LINK,
    CAPTURE_RECORD_LAUNCH,
    CAPTURE_RECORD_REPAIR, /* a later one replaces an earlier one, which the driver rejected */
    CAPTURE_RECORD_MEMORY,
    CAPTURE_RECORD_ARGUMENT,
    CAPTURE_RECORD_CONTENTS,
    CAPTURE_RECORD_OBSTACLE,
    CAPTURE_RECORD_OUTCOME,
};

/* The reader puts these in `before` and `after`. */
struct capture_contents {
    uint64_t memory;
    uint64_t is_after;
    struct capture_bytes data;
};

enum capture_field_type {
    CAPTURE_FIELD_NUMBER,
    CAPTURE_FIELD_SIZES, /* three numbers */
    CAPTURE_FIELD_TEXT,
    CAPTURE_FIELD_BYTES,
};

struct capture_field {
    enum capture_record record;
    uint32_t number;
    enum capture_field_type type;
    size_t offset; /* in the record's model */
};

/* Ends with a row of zeros. */
extern const struct capture_field capture_fields[];

static inline uint64_t capture_padded(uint64_t size)
{
    return size / 8 * 8 + 8;
}

struct capture_file_header capture_file_header(uint64_t size);

/* Takes the bytes of a record, piece by piece. */
typedef void capture_sink(void *context, const void *data, size_t size);
/* `model` is the struct that capture_fields.def gives for the record. */
void capture_write_record(enum capture_record record, const void *model, capture_sink *sink,
                          void *context);
/* How many bytes that would write. */
uint64_t capture_record_size(enum capture_record record, const void *model);

/* What ties captures to their trace, from the two fields of its header. */
uint64_t capture_run_id(uint64_t process_id, uint64_t started_unix_s);
/* Appends RUN-NUMBER-SUBJECT.capture. Only letters, digits and _ are kept of `subject`. */
void capture_file_name(struct text *name, uint64_t run, uint64_t number, const char *subject);
/* The run in such a name, which may have more after its suffix. False for any other name. */
bool capture_run_of_name(const char *name, uint64_t *run);
/*
 * The paths of a run's captures, in order. They are in TRACE.captures. If none is, they are looked
 * for in the other folders beside the trace, except those of other traces.
 */
struct strings capture_find(struct arena *arena, const char *trace_path, uint64_t run);
