#include "shimreport/analyse/explain.h"

#include "base/base.h"
#include "formats/cuda_types.h"
#include "formats/opencl_types.h"
#include "shimreport/format.h"

#define FREE_MEMORY "Release what is no longer needed; the peak below shows who held the memory."
#define READ_THE_LOG "The compiler's log says where."
#define CHECK_HANDLE "See whether the call that made it failed, or whether it was released."

/* The first row that fits counts. `call` is a prefix. */
static const struct meaning {
    const char *name;
    const char *call;
    const char *explanation;
    const char *advice;
} meanings[] = {
#include "shimreport/analyse/opencl_errors.def"
};

const struct repair *unrepaired_launch_behind(const struct report *report,
                                              const struct error *error)
{
    bool is_about_size = error->name && (strstr(error->name, "CL_INVALID_WORK_GROUP_SIZE") ||
                                         strstr(error->name, "CL_INVALID_WORK_ITEM_SIZE") ||
                                         strstr(error->name, "CL_OUT_OF_RESOURCES"));
    if (!is_about_size || error->diagnosis || !starts_with(error->call, "clEnqueueNDRange"))
        return NULL;
    FOR_EACH (struct repair, repair, report->repairs) {
        if (!repair->strategy && repair->kernel == error->subject)
            return repair;
    }
    return NULL;
}

bool error_is_out_of_memory(const struct error *error)
{
    return error->code == (strcmp(error->api, "opencl") == 0 ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                                             : GPU_OUT_OF_MEMORY) &&
           !starts_with(error->call, "nvrtc");
}

static bool explain_lacked_function(const struct report *report, struct error *error)
{
    FOR_EACH (struct answer, lack, report->answers) {
        if (lack->kind != ANSWER_LACKED || lack->name != error->call)
            continue;
        if (lack->told[0] == LACK_NOT_OFFERED)
            error->explanation = "The OpenCL library does not have this function.";
        else if (lack->told[0] == LACK_FAILED)
            error->explanation =
                "The driver lacks this function, and the shim cannot make it from others.";
        else if (error->code == CL_INVALID_OPERATION ||
                 error->code == CL_IMAGE_FORMAT_NOT_SUPPORTED)
            error->explanation =
                "The driver lacks this function, and its others cannot do what this call asks for.";
        else
            continue;
        error->advice = "Keep to the device's version of OpenCL, or use a newer driver.";
        return true;
    }
    return false;
}

void explain_error(const struct report *report, struct error *error)
{
    if (strcmp(error->api, "opencl") != 0) {
        explain_cuda_error(report, error);
        return;
    }
    if (error->diagnosis && error->diagnosis->cause) {
        error->explanation = error->diagnosis->cause;
        error->advice = error->diagnosis->advice;
        return;
    }
    if (explain_lacked_function(report, error))
        return;
    const struct repair *unrepaired = unrepaired_launch_behind(report, error);
    if (unrepaired) {
        error->explanation =
            pool_printf(report->pool, "%s asks for groups of %s, but %s.", unrepaired->kernel,
                        format_sizes(report->pool, unrepaired->requested), unrepaired->problem);
        error->advice = unrepaired->advice;
        return;
    }
    for (size_t i = 0; error->name && i < COUNT_OF(meanings); i++) {
        if (strcmp(meanings[i].name, error->name) == 0 &&
            starts_with(error->call, meanings[i].call)) {
            error->explanation = meanings[i].explanation;
            error->advice = meanings[i].advice;
            return;
        }
    }
    error->explanation = error->name
                             ? "The driver refused the call."
                             : "The code is not a standard one; the driver's vendor defines it.";
}
