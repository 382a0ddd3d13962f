/* What a repair needs to know about each program. A record lasts while the program has kernels. */
#pragma once

#include "base/table.h"
#include "clc/options.h"
#include "opencl/driver/call.h"

enum {
    MAX_PROGRAM_DEVICES = 16
};

enum program_form {
    PROGRAM_SOURCE,
    PROGRAM_BINARY,
    PROGRAM_OTHER, /* linked, built in, or from an intermediate language */
};

struct binary_identity {
    cl_device_id device;
    uint64_t hash;
    size_t size;
};

/* The newest build that names a device, or names none, is the one that counts for it. */
struct build {
    struct build *older;
    cl_device_id device;
    struct build_setting setting;
};

struct program {
    struct table_entry entry;
    size_t users; /* its kernels, and the program's own hold on it */
    bool is_held;
    enum program_form form;
    cl_context context;
    char *source;
    bool was_edited;
    uint64_t fingerprint; /* before any edit; 0 until it is needed */
    bool is_from_pyopencl_cache;
    struct binary_identity *binaries; /* those that it was made from, or that the program took */
    size_t binary_count;
    struct build *builds;
    bool is_in_doubt; /* which of its builds is in force */

    struct decision *_Atomic decisions;
    struct variant *variants;
    _Atomic int claimed_by; /* a pid, so that a claim does not outlive a fork */
};

/* Starts an empty record. NULL when out of memory. */
struct program *program_made(cl_program handle);
/* The record, which lasts as long as the caller's handle is valid; or NULL. */
struct program *program_find(cl_program handle);
/* The same, for a kernel to keep until program_leave(). */
struct program *program_join(cl_program handle);

/* These two return the record if that was its last user. It must then be discarded. */
struct program *program_leave(struct program *program);
struct program *program_take(cl_program handle);
void program_discard(struct cl_call *call, struct program *program);

/* Waits until no other thread is changing its decisions, variants or binaries. */
void program_claim(struct program *program);
void program_yield(struct program *program);

/* Only for the caller of program_join(), who counts as a user too. */
bool program_has_kernels(const struct program *program);
void program_note_build(struct cl_call *call, struct program *program, cl_uint device_count,
                        const cl_device_id *devices, const char *options);
/* NULL if it is not known how the program was built for this device. */
const struct build_setting *program_build(const struct program *program, cl_device_id device);
/* 0 if the source is not at hand. */
uint64_t program_fingerprint(struct program *program);
/* Appends the compiler's log for one device. */
void program_add_log(struct cl_call *call, cl_program handle, cl_device_id device,
                     struct text *log);
/* Fills arrays of MAX_PROGRAM_DEVICES. Returns how many devices it has, or 0 if it cannot tell. */
size_t program_binary_sizes(struct cl_call *call, cl_program handle, cl_device_id *devices,
                            size_t *sizes);
