#include "opencl/state/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>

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
    if (kernel && (kernel->program = program_ref(program)))
        kernel->builds = program_ref_builds(kernel->program);
    return kernel;
}

struct kernel *kernel_cloned(cl_kernel handle, const struct kernel *original)
{
    struct kernel *clone = add_record(handle, original->name);
    if (!clone)
        return NULL;
    if (original->program && (clone->program = program_ref(original->program->handle)))
        clone->builds = build_set_ref(original->builds);
    arguments_copy(&clone->arguments, &original->arguments);
    arguments_copy(&clone->execution_info, &original->execution_info);
    clone->had_unknown_setter = original->had_unknown_setter;
    clone->setters_epoch = original->setters_epoch;
    return clone;
}

void kernel_released(struct cl_call *call, cl_kernel handle)
{
    struct kernel *kernel = (struct kernel *)kernel_table_take(KERNELS_OPENCL, handle);
    if (!kernel)
        return;
    for (struct variant_kernel *next, *each = kernel->variant_kernels; each; each = next) {
        next = each->next;
        DRIVER(call, clReleaseKernel)(each->handle);
        free(each);
    }
    arguments_free(&kernel->arguments);
    arguments_free(&kernel->execution_info);
    build_set_unref(kernel->builds);
    program_unref(kernel->program);
    free(kernel);
}

struct variant_kernel *variant_kernel_lock(struct cl_call *call, struct kernel *kernel,
                                           const struct variant *variant)
{
    for (struct variant_kernel *known = kernel->variant_kernels; known; known = known->next) {
        if (known->variant == variant && !atomic_exchange(&known->is_locked, true))
            return known;
    }
    struct variant_kernel *fresh = malloc(sizeof *fresh);
    cl_kernel handle =
        fresh ? DRIVER(call, clCreateKernel)(variant->handle, kernel->name, NULL) : NULL;
    if (!handle) {
        free(fresh);
        return NULL;
    }
    *fresh = (struct variant_kernel){kernel->variant_kernels, variant, handle, .is_locked = true};
    while (!atomic_compare_exchange_weak(&kernel->variant_kernels, &fresh->next, fresh))
        continue;
    return fresh;
}

void variant_kernel_unlock(struct variant_kernel *variant_kernel)
{
    variant_kernel->is_locked = false;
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
