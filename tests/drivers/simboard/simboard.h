/*
 * A simulated board: an OpenCL driver that runs real kernels on PoCL, but answers and refuses as
 * its profile does. Every PoCL object points at one dispatch table, and each file here replaces the
 * entries for one subject. $SIMBOARD_ENGINE may name Oclgrind, which is laid out the same way.
 */
#pragma once

#include "base/base.h"
#include "drivers/simboard/profiles.h"
#include "formats/opencl_types.h"

#include <CL/cl_icd.h>
#include <stdlib.h>

/* PoCL's own entries. */
extern cl_icd_dispatch pocl;

void take_over_queries(cl_icd_dispatch *table);
void take_over_memory(cl_icd_dispatch *table);
void take_over_sources(cl_icd_dispatch *table);
void take_over_binaries(cl_icd_dispatch *table);
void take_over_compiler(cl_icd_dispatch *table);
void take_over_queues(cl_icd_dispatch *table);
void take_over_launches(cl_icd_dispatch *table);

/* Whether the limits other than those of groups hold. */
static inline bool is_strict(void)
{
    return board.device && !board.unrestricted;
}

static inline void *refuse(cl_int *status, cl_int code)
{
    if (status)
        *status = code;
    return NULL;
}

/* support.c */
_Noreturn void give_up(const char *problem, const char *what);
/* Adds to $SIMBOARD_LOG, which lists builds and launches as a witness that is not the shim. */
PRINTF_LIKE(1) void witness(const char *format, ...);
cl_int answer(const void *data, size_t length, size_t size, void *value, size_t *needed);
#define ANSWER(type, data) answer(&(type){(type)(data)}, sizeof(type), size, value, needed)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, size, value, needed)

/* precompiler.c */
void precompile(cl_program program, const char *options);

/* sources.c */
/* As PoCL has it, with the prelude. The caller frees it. */
char *whole_source(cl_program program);
bool source_has(cl_program program, const char *word);

/* compiler.c */
void crash_at(enum compiler_stage stage, cl_program program);

/* queues.c */
void lose_device(void);

/* corruption.c */
void watch_buffer(cl_mem buffer, size_t size);
/* Around a launch: the first byte that it changes in a buffer gets a wrong lowest bit. */
void remember_buffers(cl_command_queue queue);
void corrupt_output(cl_command_queue queue);
