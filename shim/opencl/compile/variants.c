#include "opencl/compile/variants.h"

#include "opencl/state/programs.h"
#include "runtime/cache.h"
#include "runtime/locks.h"
#include "runtime/log.h"

#include <stdlib.h>

static struct variant *all_variants;

/* All that a compiler's output depends on. */
static void write_key(struct text *key, const struct workshop *workshop, const char *source)
{
    const struct device_identity *device = &workshop->device->identity;
    text_printf(key, "%s\n%s\n%s\n%zu\n%s\n", device->name, device->vendor, device->driver,
                sizeof(void *), workshop->options);
    text_add(key, source);
}

static cl_program build(const struct workshop *workshop, cl_program program)
{
    struct cl_call *call = workshop->call;
    if (!program || DRIVER(call, clBuildProgram)(program, 1, &workshop->device->id,
                                                 workshop->options, NULL, NULL) == CL_SUCCESS)
        return program;
    SCOPED_TEXT(log);
    program_add_log(call, program, workshop->device->id, &log);
    log_detail("a build for a repair failed: %s", text_string(&log));
    DRIVER(call, clReleaseProgram)(program);
    return NULL;
}

static cl_program from_source(const struct workshop *workshop, const char *source)
{
    return DRIVER(workshop->call, clCreateProgramWithSource)(workshop->context, 1, &source, NULL,
                                                             NULL);
}

static cl_program from_cache(const struct workshop *workshop, const struct text *key)
{
    SCOPED_TEXT(binary);
    if (!cache_load("binary", key, &binary))
        return NULL;
    const unsigned char *bytes = (const unsigned char *)binary.data;
    return DRIVER(workshop->call, clCreateProgramWithBinary)(
        workshop->context, 1, &workshop->device->id, &binary.length, &bytes, NULL, NULL);
}

static void store_binary(const struct workshop *workshop, cl_program program,
                         const struct text *key)
{
    cl_device_id devices[MAX_PROGRAM_DEVICES];
    size_t sizes[MAX_PROGRAM_DEVICES];
    char *binaries[MAX_PROGRAM_DEVICES];
    struct text rooms[MAX_PROGRAM_DEVICES] = {0};
    size_t count = program_binary_sizes(workshop->call, program, devices, sizes);
    bool is_read = count > 0;
    /* Room for all of them, since older drivers do not skip a null. */
    for (size_t i = 0; i < count; i++) {
        binaries[i] = text_extend(&rooms[i], sizes[i]);
        is_read &= binaries[i] != NULL;
    }
    is_read = is_read && DRIVER(workshop->call, clGetProgramInfo)(program, CL_PROGRAM_BINARIES,
                                                                  count * sizeof *binaries,
                                                                  binaries, NULL) == CL_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        if (is_read && devices[i] == workshop->device->id && sizes[i] > 0)
            cache_store("binary", key, &rooms[i]);
        text_free(&rooms[i]);
    }
}

static cl_uint count_references(const struct workshop *workshop)
{
    cl_uint count = 0;
    DRIVER(workshop->call, clGetContextInfo)
    (workshop->context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* Some drivers count a program among its context's references, and some do not. */
static cl_uint references_of_a_program(const struct workshop *workshop)
{
    cl_uint before = count_references(workshop);
    cl_program trial = from_source(workshop, " ");
    cl_uint after = count_references(workshop);
    if (trial)
        DRIVER(workshop->call, clReleaseProgram)(trial);
    return after > before;
}

static cl_program compile(const struct workshop *workshop, const struct text *key,
                          const char *source)
{
    cl_program program = build(workshop, from_cache(workshop, key));
    if (!program && (program = build(workshop, from_source(workshop, source))))
        store_binary(workshop, program, key);
    return program;
}

static bool is_same(const struct variant *a, const struct variant *b)
{
    return a->device == b->device && strcmp(a->key.data, b->key.data) == 0;
}

static void enlist(struct variant **list, struct variant *variant)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    variant->next = *list;
    variant->next_in_process = all_variants;
    *list = all_variants = variant;
}

const struct variant *variant_obtain(struct arena *arena, struct variant **list,
                                     const struct workshop *workshop, const char *source)
{
    struct variant wanted = {.context = workshop->context, .device = workshop->device->id};
    write_key(&wanted.key, workshop, source);
    for (struct variant *known = *list; known && !wanted.key.failed; known = known->next) {
        if (is_same(known, &wanted)) {
            text_free(&wanted.key);
            return known;
        }
    }
    struct variant *variant = wanted.key.failed ? NULL : malloc(sizeof *variant);
    if (!variant || !(wanted.handle = compile(workshop, &wanted.key, source))) {
        text_free(&wanted.key);
        free(variant);
        arena_fail(arena, "the repaired program does not build");
    }
    wanted.context_references = references_of_a_program(workshop);
    *variant = wanted;
    enlist(list, variant);
    return variant;
}

static void delist(const struct variant *variant)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct variant **link = &all_variants;
    while (*link != variant)
        link = &(*link)->next_in_process;
    *link = variant->next_in_process;
}

void variants_release(struct cl_call *call, struct variant *list)
{
    while (list) {
        struct variant *variant = list;
        list = variant->next;
        delist(variant);
        DRIVER(call, clReleaseProgram)(variant->handle);
        text_free(&variant->key);
        free(variant);
    }
}

cl_uint variants_references(cl_context context)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    cl_uint count = 0;
    for (const struct variant *variant = all_variants; variant; variant = variant->next_in_process)
        count += variant->context == context ? variant->context_references : 0;
    return count;
}

static bool list_kernels(struct cl_call *call, cl_program program, struct text *names)
{
    cl_uint count = 0;
    DRIVER(call, clCreateKernelsInProgram)(program, 0, NULL, &count);
    cl_kernel *kernels = count > 0 ? calloc(count, sizeof(cl_kernel)) : NULL;
    bool is_whole = kernels && DRIVER(call, clCreateKernelsInProgram)(program, count, kernels,
                                                                      NULL) == CL_SUCCESS;
    for (cl_uint i = 0, made = is_whole ? count : 0; i < made; i++) {
        char name[64] = "";
        is_whole &= DRIVER(call, clGetKernelInfo)(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name,
                                                  name, NULL) == CL_SUCCESS;
        text_printf(names, " %s ", name);
        DRIVER(call, clReleaseKernel)(kernels[i]);
    }
    free(kernels);
    return is_whole && !names->failed;
}

static bool run_probe(const struct workshop *workshop, const char *probe, struct text *names)
{
    SCOPED_TEXT(key);
    write_key(&key, workshop, probe);
    if (cache_load("branches", &key, names))
        return true;
    cl_program program = build(workshop, from_source(workshop, probe));
    if (!program)
        return false;
    bool is_listed = list_kernels(workshop->call, program, names);
    DRIVER(workshop->call, clReleaseProgram)(program);
    if (is_listed)
        cache_store("branches", &key, names);
    return is_listed;
}

const char *workshop_probe(struct arena *arena, const char *probe, void *context)
{
    struct text names = {0};
    if (!run_probe(context, probe, &names))
        names.failed = true;
    return arena_adopt(arena, &names);
}
