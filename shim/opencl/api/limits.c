#include "opencl/api/limits.h"

#include "opencl/driver/devices.h"
#include "record/answers.h"

#include <stdatomic.h>

#define LIMIT(query, type, count)          \
    {                                      \
        query, #query, sizeof(type), count \
    }

static const struct limit {
    cl_device_info query;
    const char *name;
    size_t width;
    size_t count;
} limits[] = {
    LIMIT(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, 1),
    LIMIT(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, 3),
    LIMIT(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, 1),
    LIMIT(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, 1),
    LIMIT(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, 1),
    LIMIT(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, 1),
    LIMIT(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, 1),
    LIMIT(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, 1),
    LIMIT(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, 1),
};

/* Little-endian, as the trace is. */
static void widen(const struct limit *limit, const char *answer, size_t size, uint64_t values[3])
{
    for (size_t i = 0; i < limit->count && (i + 1) * limit->width <= size; i++)
        memcpy(&values[i], answer + i * limit->width, limit->width);
}

/* A program may give up before it makes a context, and the rule that cures it names the device. */
static void name_device(struct cl_call *call, cl_device_id id)
{
    static _Atomic(cl_device_id) last;
    struct device device;
    if (atomic_exchange(&last, id) == id)
        return;
    device_identify(call, id, &device);
    device_record_version(call, &device);
}

void limits_note_device(struct cl_call *call, cl_device_id id, cl_device_info name,
                        const void *told, size_t size, trace_ref cause)
{
    const struct limit *limit = limits;
    while (limit < limits + COUNT_OF(limits) && limit->query != name)
        limit++;
    if (limit == limits + COUNT_OF(limits))
        return;
    struct trace_answer model = {.kind = ANSWER_DEVICE_LIMIT};
    size_t stated[16] = {0};
    widen(limit, told, size, model.told);
    if (cause) {
        DRIVER(call, clGetDeviceInfo)(id, name, sizeof stated, stated, NULL);
        widen(limit, (const char *)stated, size, model.stated);
        model.cause = memcmp(model.told, model.stated, sizeof model.told) != 0 ? cause : 0;
    }
    answer_record(model, limit->name, NULL);
    name_device(call, id);
}

void limits_note_kernel(const char *kernel, const void *told, size_t stated, trace_ref cause)
{
    struct trace_answer model = {.kind = ANSWER_KERNEL_LIMIT, .cause = cause, .stated = {stated}};
    memcpy(model.told, told, sizeof stated);
    answer_record(model, "CL_KERNEL_WORK_GROUP_SIZE", kernel);
}
