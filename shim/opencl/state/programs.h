/* Where each program came from, and its builds. A record lasts while the program has kernels. */
#pragma once

#include "base/hash_table.h"
#include "opencl/state/builds.h"

enum program_form {
    PROGRAM_OTHER, /* linked, built in, or from an intermediate language */
    PROGRAM_SOURCE,
    PROGRAM_BINARY,
};

struct program {
    /* Under LOCK_PROGRAMS. */
    UT_hash_handle hh;
    cl_program handle; /* NULL once the driver has given it to another program */
    size_t references;
    bool is_held; /* one of the references is the program's own */
    struct build_set *builds;

    /* Set before the program gets the handle. */
    enum program_form form;
    cl_context context;
    char *source;
    bool source_was_edited;
    struct binaries binaries; /* those that it was made from */
    bool is_from_pyopencl_cache;
    struct recipe *recipe; /* for captures; each clCompileProgram() replaces it */

    _Atomic uint64_t fingerprint; /* before any edit; 0 until it is needed */
    _Atomic size_t kernel_count;

    /* See substitutes.h. `release` is set once the record has a reference to `handle`. */
    _Atomic(cl_program) substitute;
    __typeof__(&clReleaseProgram) release;

    /* Set by an adapted build, and otherwise NULL; see api/adapted_builds.h. */
    char *asked_options;
    char
        *omissions; /* a line for each kernel that was left out: its name, a space and the reason */
};

/* Starts an empty record, unless memory has run out. */
void program_made(cl_program handle);
/* The program has released its last reference. */
void program_released(cl_program handle);
/* It has taken a reference again, to a handle that one of its kernels gave it. */
void program_held_again(cl_program handle);

/* The record, which lasts as long as the caller's handle is valid; or NULL. */
struct program *program_find(cl_program handle);
/* The same, to keep until program_unref(), which takes NULL too. */
struct program *program_ref(cl_program handle);
void program_unref(struct program *program);

/* Puts a build in force, unless it is already. With NULL, no build is known any more. */
void program_add_build(struct program *program, struct build *build);
/* The builds that are in force now, to keep until build_set_unref(). */
struct build_set *program_ref_builds(const struct program *program);
bool program_has_build(const struct program *program, cl_device_id device,
                       const struct build *build);

size_t programs_with_substitutes(cl_context context);

/* 0 if the source is not at hand. */
uint64_t program_fingerprint(struct program *program);
