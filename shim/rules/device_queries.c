#include "rules/device_queries.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>

enum answer_type {
    UINT,
    ULONG,
    SIZE,
    SIZES,
    STRING
};

#define QUERY(constant, type)     \
    {                             \
#constant, constant, type \
    }

static const struct query {
    const char *name;
    uint32_t number;
    enum answer_type type;
} queries[] = {
    QUERY(CL_DEVICE_VENDOR_ID, UINT),
    QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, UINT),
    QUERY(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, UINT),
    QUERY(CL_DEVICE_MAX_CLOCK_FREQUENCY, UINT),
    QUERY(CL_DEVICE_ADDRESS_BITS, UINT),
    QUERY(CL_DEVICE_MAX_READ_IMAGE_ARGS, UINT),
    QUERY(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, UINT),
    QUERY(CL_DEVICE_IMAGE_SUPPORT, UINT),
    QUERY(CL_DEVICE_MAX_SAMPLERS, UINT),
    QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, UINT),
    QUERY(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, UINT),
    QUERY(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, UINT),
    QUERY(CL_DEVICE_MAX_CONSTANT_ARGS, UINT),
    QUERY(CL_DEVICE_LOCAL_MEM_TYPE, UINT),
    QUERY(CL_DEVICE_ERROR_CORRECTION_SUPPORT, UINT),
    QUERY(CL_DEVICE_ENDIAN_LITTLE, UINT),
    QUERY(CL_DEVICE_AVAILABLE, UINT),
    QUERY(CL_DEVICE_COMPILER_AVAILABLE, UINT),
    QUERY(CL_DEVICE_LINKER_AVAILABLE, UINT),
    QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, UINT),
    QUERY(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, UINT),
    QUERY(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, UINT),
    QUERY(CL_DEVICE_MAX_NUM_SUB_GROUPS, UINT),
    QUERY(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, UINT),
    QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, UINT),
    QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, UINT),
    QUERY(CL_DEVICE_TYPE, ULONG),
    QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, ULONG),
    QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, ULONG),
    QUERY(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, ULONG),
    QUERY(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, ULONG),
    QUERY(CL_DEVICE_LOCAL_MEM_SIZE, ULONG),
    QUERY(CL_DEVICE_SINGLE_FP_CONFIG, ULONG),
    QUERY(CL_DEVICE_DOUBLE_FP_CONFIG, ULONG),
    QUERY(CL_DEVICE_HALF_FP_CONFIG, ULONG),
    QUERY(CL_DEVICE_EXECUTION_CAPABILITIES, ULONG),
    QUERY(CL_DEVICE_QUEUE_PROPERTIES, ULONG),
    QUERY(CL_DEVICE_SVM_CAPABILITIES, ULONG),
    QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, SIZE),
    QUERY(CL_DEVICE_IMAGE2D_MAX_WIDTH, SIZE),
    QUERY(CL_DEVICE_IMAGE2D_MAX_HEIGHT, SIZE),
    QUERY(CL_DEVICE_IMAGE3D_MAX_WIDTH, SIZE),
    QUERY(CL_DEVICE_IMAGE3D_MAX_HEIGHT, SIZE),
    QUERY(CL_DEVICE_IMAGE3D_MAX_DEPTH, SIZE),
    QUERY(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, SIZE),
    QUERY(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, SIZE),
    QUERY(CL_DEVICE_MAX_PARAMETER_SIZE, SIZE),
    QUERY(CL_DEVICE_PROFILING_TIMER_RESOLUTION, SIZE),
    QUERY(CL_DEVICE_PRINTF_BUFFER_SIZE, SIZE),
    QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, SIZES),
    QUERY(CL_DEVICE_NAME, STRING),
    QUERY(CL_DEVICE_VENDOR, STRING),
    QUERY(CL_DEVICE_PROFILE, STRING),
    QUERY(CL_DEVICE_VERSION, STRING),
    QUERY(CL_DEVICE_OPENCL_C_VERSION, STRING),
    QUERY(CL_DEVICE_EXTENSIONS, STRING),
    QUERY(CL_DEVICE_BUILT_IN_KERNELS, STRING),
    QUERY(CL_DEVICE_IL_VERSION, STRING),
    QUERY(CL_DRIVER_VERSION, STRING),
/* CUDA's numbers are all below OpenCL's. */
#define ATTRIBUTE(name, number) {"CU_DEVICE_ATTRIBUTE_" #name, number, UINT},
#include "formats/cuda_attributes.def"
};

const char *device_query_name(uint32_t query)
{
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (queries[i].number == query)
            return queries[i].name;
    }
    return NULL;
}

/* The query that is nearest to the name before the "=". */
static const struct query *query_of(const char *assignment, bool *is_exact)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(assignment, "= \t"), assignment);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if ((*is_exact = same_word(name, queries[i].name)))
            return &queries[i];
    }
    const struct query *nearest = queries;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (edit_distance(name, queries[i].name) < edit_distance(name, nearest->name))
            nearest = &queries[i];
    }
    return nearest;
}

static bool encode(const struct query *query, const char *assignment, struct text *answer)
{
    const char *value = strchr(assignment, '=') + 1;
    value += strspn(value, " \t");
    if (query->type == STRING) {
        text_append(answer, value, strlen(value) + 1);
        return true;
    }
    size_t size = query->type == UINT ? sizeof(cl_uint) : sizeof(size_t);
    if (query->type == ULONG)
        size = sizeof(cl_ulong);
    for (int count = query->type == SIZES ? 3 : 1; count > 0; count--) {
        char *end;
        errno = 0;
        bool is_hexadecimal = value[0] == '0' && ascii_lower(value[1]) == 'x';
        uint64_t number = strtoull(value, &end, is_hexadecimal ? 16 : 10);
        if (*value < '0' || *value > '9' || errno || (size < sizeof number && number > UINT32_MAX))
            return false;
        text_append(answer, &number, size); /* little-endian, like the trace */
        value = end + strspn(end, " \t");
    }
    return !*value;
}

void device_query_check(struct arena *arena, struct strings assignments)
{
    for (size_t i = 0; i < assignments.count; i++) {
        bool is_exact;
        const struct query *query = query_of(assignments.items[i], &is_exact);
        if (!strchr(assignments.items[i], '='))
            arena_fail(arena, "expected QUERY=VALUE");
        if (!is_exact)
            arena_fail(arena, "that query cannot be overridden; did you mean %s?", query->name);
        struct text answer = {0};
        bool is_valid = encode(query, assignments.items[i], &answer);
        text_free(&answer);
        if (!is_valid)
            arena_fail(arena, "%s takes %s", query->name,
                       query->type == SIZES ? "three numbers, with spaces between them"
                                            : "a whole number that fits its type");
    }
}

bool device_query_override(const struct strings *assignments, uint32_t query, struct text *answer)
{
    for (size_t i = assignments->count; i-- > 0;) {
        bool is_exact;
        const struct query *assigned = query_of(assignments->items[i], &is_exact);
        if (assigned->number == query) {
            text_truncate(answer, 0);
            return encode(assigned, assignments->items[i], answer);
        }
    }
    return false;
}
