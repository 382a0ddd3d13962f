/* Building and compiling the program's own programs. */
#include "opencl/api/adapted_builds.h"
#include "opencl/api/callbacks.h"
#include "opencl/api/handlers.h"
#include "opencl/compile/fold_sources.h"
#include "opencl/compile/pipeline.h"
#include "opencl/diagnose/diagnose.h"
#include "opencl/features/capture_builds.h"

static cl_int run(struct compile_job job)
{
    job.is_programs = true;
    struct relay *relay = relay_program_callback(&job.callback, &job.data);
    struct build_watch *watch = capture_watch_build(&job);
    cl_int status = adapted_build_run(job);
    capture_end_build(watch, job.handle, status);
    if (status == CL_SUCCESS)
        fold_sources_keep(&job);
    relay_finish(relay, compile_has_begun(status));
    return status;
}

/* Here the job has the options as rules have left them. */
static cl_int diagnosed(const struct compile_job *job, cl_int status)
{
    diagnose_build(job->call, status, job->handle, job->device_count ? job->devices : NULL,
                   job->options);
    return status;
}

static cl_int submit_build(const struct compile_job *job)
{
    return diagnosed(job, CALL_DRIVER(job->call, clBuildProgram, job->handle, job->device_count,
                                      job->devices, job->options, job->callback, job->data));
}

cl_int cl_build_program(struct cl_call *call, cl_program handle, cl_uint device_count,
                        const cl_device_id *devices, const char *options, program_callback callback,
                        void *data)
{
    return run((struct compile_job){call, handle, device_count, devices, options, callback, data,
                                    .submit = submit_build});
}

static cl_int submit_compile(const struct compile_job *job)
{
    const struct embedded_headers *headers = job->context;
    recipe_keep_compiled(job->handle, NULL, job->options, headers);
    return diagnosed(job, CALL_DRIVER(job->call, clCompileProgram, job->handle, job->device_count,
                                      job->devices, job->options, headers->count, headers->programs,
                                      headers->names, job->callback, job->data));
}

cl_int cl_compile_program(struct cl_call *call, cl_program handle, cl_uint device_count,
                          const cl_device_id *devices, const char *options, cl_uint header_count,
                          const cl_program *header_programs, const char **header_names,
                          program_callback callback, void *data)
{
    struct embedded_headers headers = {header_count, header_programs, header_names};
    return run((struct compile_job){call, handle, device_count, devices, options, callback, data,
                                    .submit = submit_compile, .context = &headers,
                                    .is_compile_only = true});
}
