#include "formats/work.h"

#include "base/base.h"
#include "formats/cuda_codes.h"
#include "formats/opencl_types.h"

const enum trace_type work_record_types[] = {
    TRACE_KERNEL, TRACE_DEVICE,  TRACE_SITE,       TRACE_FAILURE,
    TRACE_ANSWER, TRACE_COUNTER, TRACE_UNFOLLOWED, 0};

static unsigned signs_of_site(const struct trace_site *site)
{
    static const unsigned signs[KIND_COUNT] = {
        [KIND_BUFFER] = SIGN_USED_MEMORY,    [KIND_IMAGE] = SIGN_USED_MEMORY,
        [KIND_PIPE] = SIGN_USED_MEMORY,      [KIND_SVM] = SIGN_USED_MEMORY,
        [KIND_DEVICE] = SIGN_USED_MEMORY,    [KIND_HOST] = SIGN_USED_MEMORY,
        [KIND_MANAGED] = SIGN_USED_MEMORY,   [KIND_REGISTERED] = SIGN_USED_MEMORY,
        [KIND_ARRAY] = SIGN_USED_MEMORY,     [KIND_VIRTUAL] = SIGN_USED_MEMORY,
        [KIND_MAPPING] = SIGN_MAPPED,        [KIND_STREAM] = SIGN_USED_MEMORY,
        [KIND_MODULE] = SIGN_MADE_PROGRAM,   [KIND_PROGRAM] = SIGN_MADE_PROGRAM,
        [KIND_IPC] = SIGN_USED_MEMORY,       [KIND_EXTERNAL] = SIGN_USED_MEMORY,
        [KIND_IMPORTED] = SIGN_USED_MEMORY,  [KIND_GRAPHICS] = SIGN_USED_MEMORY,
        [KIND_EGL_FRAME] = SIGN_USED_MEMORY,
    };
    return SIGN_FOUND_DEVICE | (site->kind < KIND_COUNT ? signs[site->kind] : 0);
}

static unsigned signs_of_failure(const struct trace_failure *failure)
{
    char call[sizeof failure->call.name + 1] = {0};
    memcpy(call, failure->call.name, sizeof failure->call.name);
    if (strncmp(failure->call.api, "opencl", sizeof failure->call.api) != 0)
        return cuda_code_ends_process(call, failure->code) ? SIGN_FOUND_DEVICE : 0;
    if (failure->code == CL_PLATFORM_NOT_FOUND_KHR)
        return SIGN_MISSED_PLATFORM;
    return failure->code == CL_DEVICE_NOT_FOUND ? SIGN_MISSED_DEVICE : 0;
}

static unsigned signs_of_answer(const struct trace_answer *answer)
{
    switch (answer->kind) {
    case ANSWER_PLATFORMS:
        return answer->told[0] > 0 ? SIGN_FOUND_PLATFORM : SIGN_MISSED_PLATFORM;
    case ANSWER_DEVICES:
        return answer->told[0] > 0 ? SIGN_FOUND_DEVICE : SIGN_MISSED_DEVICE;
    case ANSWER_DEVICE_LIMIT:
    case ANSWER_KERNEL_LIMIT:
        return SIGN_FOUND_DEVICE | SIGN_READ_LIMIT;
    case ANSWER_NO_FUNCTION:
        return SIGN_MISSED_FUNCTION;
    case ANSWER_NO_LIBRARY:
        return SIGN_MISSED_LIBRARY;
    default:
        return 0;
    }
}

static unsigned signs_of_counter(const struct trace_counter *counter)
{
    bool is_copy = counter->kind == COUNTER_TO_DEVICE || counter->kind == COUNTER_TO_HOST;
    return is_copy ? SIGN_USED_MEMORY : 0;
}

unsigned work_signs_of(const struct trace_record *record)
{
    const void *whole = record;
    switch (record->type) {
    case TRACE_KERNEL:
        return LOAD(((const struct trace_kernel *)whole)->launches) > 0
                   ? SIGN_FOUND_DEVICE | SIGN_LAUNCHED
                   : 0;
    case TRACE_DEVICE:
        return SIGN_FOUND_DEVICE;
    case TRACE_UNFOLLOWED:
        return SIGN_UNFOLLOWED;
    case TRACE_SITE:
        return signs_of_site(whole);
    case TRACE_FAILURE:
        return signs_of_failure(whole);
    case TRACE_ANSWER:
        return signs_of_answer(whole);
    case TRACE_COUNTER:
        return signs_of_counter(whole);
    default:
        return 0;
    }
}

enum work work_judge(unsigned signs)
{
    if (signs & (SIGN_LAUNCHED | SIGN_UNFOLLOWED))
        return WORK_DONE;
    if (signs & SIGN_MADE_NO_CALL)
        return WORK_NO_CALL;
    /* Any other sign shows that it found the library under another name. */
    if (signs == SIGN_MISSED_LIBRARY)
        return WORK_NO_LIBRARY;
    if (!(signs & SIGN_FOUND_DEVICE) && (signs & (SIGN_MISSED_PLATFORM | SIGN_MISSED_DEVICE)))
        return signs & SIGN_MISSED_PLATFORM ? WORK_NO_PLATFORM : WORK_NO_DEVICE;
    if (signs & SIGN_READ_LIMIT)
        return WORK_ONLY_READ_LIMITS;
    /* Some programs do their work through mappings, or with memory alone and no kernels. */
    if ((signs & SIGN_MAPPED) || ((signs & SIGN_USED_MEMORY) && !(signs & SIGN_MADE_PROGRAM)))
        return WORK_DONE;
    return signs & SIGN_MISSED_FUNCTION ? WORK_MISSED_FUNCTION : WORK_NO_LAUNCH;
}

const char *work_title(enum work work)
{
    static const char *const titles[] = {
        [WORK_NO_CALL] = "The GPU was not used: no GPU call was seen",
        [WORK_NO_LIBRARY] =
            "The program opened the OpenCL library under a name that this machine does not have",
        [WORK_NO_PLATFORM] = "The program found no OpenCL platform: no driver is installed, or "
                             "none could be loaded",
        [WORK_NO_DEVICE] = "The program found no OpenCL device",
        [WORK_ONLY_READ_LIMITS] = "The program read the device's limits, and launched nothing",
        [WORK_MISSED_FUNCTION] = "The program looked for a function that its OpenCL library lacks, "
                                 "and launched nothing",
        [WORK_NO_LAUNCH] = "The program launched nothing",
    };
    return titles[work];
}
