/* Applies the rules that change a program's source or its build options. */
#pragma once

#include "opencl/state/programs.h"

/*
 * If a rule changes `source`, returns a new program to use in place of `original`, which it
 * releases. Otherwise returns `original`. It may set `fingerprint` to that of the unchanged source.
 */
cl_program edits_apply_to_source(struct cl_call *call, cl_context context, cl_program original,
                                 struct text *source, uint64_t *fingerprint);
/* Returns whether it has written other options to `edited`. `devices` and `options` may be NULL. */
bool edits_apply_to_options(struct cl_call *call, struct program *program, cl_uint device_count,
                            const cl_device_id *devices, const char *options, struct text *edited);
/* Tells the user, once, if such rules exist and cannot reach a program that came as this binary. */
void edits_warn_of_binary(struct cl_call *call, cl_context context,
                          const struct binary_identity *binary);
