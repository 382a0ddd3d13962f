/*
 * A handle ends with its module, library or context, by routes that do not name it. So names are
 * never removed. Instead their number is limited, and a new one takes the record of a handle that
 * has not been used lately, which the clock algorithm finds.
 *
 * A record is never freed, and the name in its entry is a text of the trace, which is never freed
 * either. So a thread may go on using an entry without a lock.
 */
#include "cuda/state/kernels.h"

#include "runtime/locks.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

enum {
    MOST_COPIED_NAMES = 32768
};

struct named_kernel {
    struct kernel_entry entry; /* its name is empty until it is wanted */
    _Atomic bool was_used;

    /* Under LOCK_CUDA_KERNELS. */
    const char *borrowed; /* and so gone, if its library has been unloaded */
    char *copy;           /* NULL if the name is borrowed */
};

static struct named_kernel *on_clock[MOST_COPIED_NAMES];
static size_t hand;

static struct named_kernel *find(const void *handle)
{
    return (struct named_kernel *)kernel_table_find(KERNELS_CUDA, handle);
}

static const char *name_of(const struct named_kernel *kernel)
{
    return kernel->copy ? kernel->copy : kernel->borrowed;
}

/* A record that is in no table, or NULL. A borrowed name is the program's own, and is not counted.
 */
static struct named_kernel *spare_record(bool is_borrowed)
{
    if (is_borrowed)
        return calloc(1, sizeof(struct named_kernel));
    for (size_t tried = 0; tried < MOST_COPIED_NAMES; tried++) {
        hand = (hand + 1) % MOST_COPIED_NAMES;
        if (!on_clock[hand] || !on_clock[hand]->was_used)
            break;
        on_clock[hand]->was_used = false;
    }
    struct named_kernel *kernel = on_clock[hand];
    if (!kernel)
        return on_clock[hand] = calloc(1, sizeof *kernel);
    if (find(kernel->entry.handle) == kernel)
        kernel_table_take(KERNELS_CUDA, kernel->entry.handle);
    return kernel;
}

static void set_name(const void *handle, const char *name, bool is_borrowed)
{
    struct named_kernel *known = find(handle);
    if (known && !is_borrowed && known->copy && strcmp(known->copy, name) == 0)
        return;
    char *copy = is_borrowed ? NULL : strdup(name);
    struct named_kernel *kernel = known ? known : spare_record(is_borrowed);
    if (!kernel) {
        free(copy);
        return;
    }
    free(kernel->copy);
    kernel->copy = copy;
    kernel->borrowed = is_borrowed ? name : "?";
    STORE(kernel->entry.name, "");
    STORE(kernel->entry.record, NULL);
    if (known)
        return;
    kernel->entry.handle = handle;
    if (!kernel_table_add(KERNELS_CUDA, &kernel->entry) && is_borrowed)
        free(kernel);
}

struct kernel_entry *cuda_kernel_find(const void *handle)
{
    struct named_kernel *kernel = find(handle);
    if (!kernel)
        return NULL;
    if (!kernel->was_used)
        kernel->was_used = true;
    /* In a forked child, a text of the parent's trace is empty too. */
    if (!*__atomic_load_n(&kernel->entry.name, __ATOMIC_ACQUIRE)) {
        trace_header();
        SCOPED_LOCK(LOCK_CUDA_KERNELS);
        trace_ref name = trace_text_of(TRACE_KERNEL, name_of(kernel));
        __atomic_store_n(&kernel->entry.name, name ? trace_text_at(name) : "?", __ATOMIC_RELEASE);
    }
    return &kernel->entry;
}

void cuda_kernel_copy_name(const void *handle, const char *name)
{
    SCOPED_LOCK(LOCK_CUDA_KERNELS);
    set_name(handle, name, false);
}

void cuda_kernel_borrow_name(const void *handle, const char *name)
{
    SCOPED_LOCK(LOCK_CUDA_KERNELS);
    set_name(handle, name, true);
}

void cuda_kernel_ask_name(const struct cuda_call *call, const void *function)
{
    const char *name = NULL;
    /* A launch takes either sort of handle. */
    if ((DRIVER(call, cuFuncGetName, &name, function) == GPU_SUCCESS ||
         DRIVER(call, cuKernelGetName, &name, function) == GPU_SUCCESS) &&
        name)
        cuda_kernel_copy_name(function, name);
}

void cuda_kernel_alias(const void *alias, const void *handle)
{
    SCOPED_LOCK(LOCK_CUDA_KERNELS);
    const struct named_kernel *known = find(handle);
    if (known)
        set_name(alias, name_of(known), false);
}
