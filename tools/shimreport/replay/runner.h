/* Builds and launches one version of a capture, in a child process. */
#pragma once

#include "clc/preprocess.h"
#include "shimreport/replay/devices.h"
#include "shimreport/replay/programs.h"

struct job {
    const struct capture *capture;
    struct version_parts parts;
    const struct local_device *device;
    double timeout_seconds;
    unsigned launches;            /* each from the same memory */
    const char *library;          /* to load in place of the machine's OpenCL, or NULL */
    const char *const *variables; /* names and values for the child, up to a NULL; may be NULL */
};

enum run_end {
    RUN_DONE,
    RUN_NOT_BUILT,
    RUN_NOT_SET_UP, /* its memory or its arguments could not be made */
    RUN_FAILED,     /* the launch was rejected, or ended with an error */
    RUN_DIED,       /* the driver crashed or hung */
};

struct run {
    enum run_end end;
    const char *failure; /* such as "clBuildProgram gave ..."; NULL for RUN_DONE */
    const char *log;     /* of a failed build; otherwise "" */

    /* For RUN_DONE. The arrays are by position in the capture, and views have no contents. */
    uint8_t **output;
    uint8_t **other_output; /* that of a later launch, if one differed; otherwise NULL */
    bool is_over_limit;     /* the group is larger than the driver says that the kernel allows */
    double first_seconds;
    double usual_seconds; /* the median of the later launches */
};

struct run job_run(struct pool *pool, const struct job *job);
/* Faster, as the jobs share a child. They must have the same timeout, library and variables. */
void jobs_run(struct pool *pool, const struct job *jobs, size_t count, struct run *runs);
/* Lets preprocess() ask the job's device which branches it takes. The job must outlive it. */
struct compiler job_compiler(const struct job *job);
