/* The one way in which a driver is asked to compile, for the program or for the shim. */
#pragma once

#include "opencl/state/programs.h"

struct compile_job {
    struct cl_call *call;
    cl_program handle;
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options;
    program_callback callback;
    void *data;

    /* Calls the driver with the fields above, which the pipeline may have changed. */
    cl_int (*submit)(const struct compile_job *job);
    const void *context;  /* for `submit` */
    bool is_programs;     /* rules, records and counters are for the program's own jobs */
    bool is_compile_only; /* clCompileProgram() */
};

/* If the source does not compile, `*log` is set to the compiler's log, for the caller to free. */
cl_int pipeline_run(struct compile_job job, char **log);

/* After the other codes a driver has not begun, and will not call back. */
bool compile_has_begun(cl_int status);
/* After a bad option, say, a driver may have dropped the code that it had. After these, not. */
bool compile_left_program_alone(cl_int status);
