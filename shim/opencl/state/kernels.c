#include "opencl/state/kernels.h"

#include "runtime/locks.h"

#include <stdlib.h>

enum {
    MOST_IDLE_VARIANTS = 64
};

_Static_assert(offsetof(struct kernel, entry) == 0, "an entry's address is its kernel's");

struct kernel *kernel_find(cl_kernel handle)
{
    return (struct kernel *)kernel_table_find(KERNELS_OPENCL, handle);
}

/* A record whose end we missed is replaced and abandoned: what it refers to may be gone. */
static struct kernel *add_record(cl_kernel handle, const char *name)
{
    struct kernel *kernel = name ? malloc(sizeof *kernel + strlen(name) + 1) : NULL;
    if (!kernel) {
        kernel_table_take(KERNELS_OPENCL, handle);
        return NULL;
    }
    *kernel = (struct kernel){.entry = {.handle = handle, .name = kernel->name}};
    memcpy(kernel->name, name, strlen(name) + 1);
    if (kernel_table_add(KERNELS_OPENCL, &kernel->entry))
        return kernel;
    free(kernel);
    return NULL;
}

struct kernel *kernel_made(cl_kernel handle, const char *name, cl_program program)
{
    struct kernel *kernel = add_record(handle, name);
    if (kernel && (kernel->program = program_ref(program))) {
        kernel->program->kernel_count++;
        kernel->builds = program_ref_builds(kernel->program);
    }
    return kernel;
}

struct kernel *kernel_cloned(cl_kernel handle, const struct kernel *original)
{
    struct kernel *clone = add_record(handle, original->name);
    if (!clone)
        return NULL;
    if (original->program && (clone->program = program_ref(original->program->handle))) {
        clone->program->kernel_count++;
        clone->builds = build_set_ref(original->builds);
    }
    arguments_copy(&clone->arguments, &original->arguments);
    arguments_copy(&clone->execution_info, &original->execution_info);
    clone->had_unknown_setter = original->had_unknown_setter;
    clone->setters_epoch = original->setters_epoch;
    return clone;
}

static void release_variant_kernels(struct cl_call *call, struct variant_kernel *list)
{
    for (struct variant_kernel *next; list; list = next) {
        SCOPED_UNINTERRUPTED;
        next = list->next;
        DRIVER(call, clReleaseKernel)(list->handle);
        variant_unref(list->variant);
        free(list);
    }
}

void kernel_released(struct cl_call *call, cl_kernel handle)
{
    struct kernel *kernel = (struct kernel *)kernel_table_take(KERNELS_OPENCL, handle);
    if (!kernel)
        return;
    release_variant_kernels(call, kernel->idle_variants);
    arguments_free(&kernel->arguments);
    arguments_free(&kernel->execution_info);
    build_set_unref(kernel->builds);
    if (kernel->program)
        kernel->program->kernel_count--;
    program_unref(kernel->program);
    free(kernel);
}

static struct variant_kernel *take_idle(struct kernel *kernel, const struct variant *variant)
{
    SCOPED_QUICK_LOCK(LOCK_VARIANTS);
    struct variant_kernel **link = &kernel->idle_variants;
    while (*link && (*link)->variant != variant)
        link = &(*link)->next;
    struct variant_kernel *idle = *link;
    if (idle)
        *link = idle->next;
    return idle;
}

struct variant_kernel *variant_kernel_take(struct cl_call *call, struct kernel *kernel,
                                           struct variant *variant)
{
    struct variant_kernel *idle = take_idle(kernel, variant);
    if (idle)
        return idle;
    SCOPED_UNINTERRUPTED; /* the driver uses the heap for this, though it may not for a launch */
    struct variant_kernel *fresh = malloc(sizeof *fresh);
    cl_kernel handle =
        fresh ? DRIVER(call, clCreateKernel)(variant->handle, kernel->name, NULL) : NULL;
    if (!handle) {
        free(fresh);
        return NULL;
    }
    *fresh = (struct variant_kernel){NULL, variant_ref(variant), handle};
    return fresh;
}

/* Returns those that there is no longer room for. */
static struct variant_kernel *put_idle(struct kernel *kernel, struct variant_kernel *idle)
{
    SCOPED_QUICK_LOCK(LOCK_VARIANTS);
    idle->next = kernel->idle_variants;
    PUBLISH(kernel->idle_variants, idle);
    for (size_t count = 1; count < MOST_IDLE_VARIANTS && idle->next; count++)
        idle = idle->next;
    struct variant_kernel *surplus = idle->next;
    idle->next = NULL;
    return surplus;
}

void variant_kernel_return(struct cl_call *call, struct kernel *kernel,
                           struct variant_kernel *taken)
{
    release_variant_kernels(call, put_idle(kernel, taken));
}

void kernel_note_referrer(const struct kernel *kernel, struct object_link event)
{
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        const void *handle = argument_as_handle(&kernel->arguments.items[i]);
        if (handle)
            ledger_note_referrer(handle, event);
    }
}

struct subject kernel_subject(const struct kernel *kernel, const struct device *device)
{
    return (struct subject){
        .device = &device->identity,
        .kernel = kernel ? kernel->name : NULL,
        .fingerprint = kernel && kernel->program ? program_fingerprint(kernel->program) : 0,
    };
}
