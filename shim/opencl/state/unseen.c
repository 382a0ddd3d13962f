/*
 * A layer sees only what passes through a loader. Whether the program calls another GPU library
 * cannot be known, so that one is loaded is enough to go into the trace and stop the all-clear.
 *
 * These are not counted: a loader that has the shim, or will take it as soon as it is used;
 * another layer; and a driver that came after its loader, and so most likely through it.
 */
#include "opencl/state/unseen.h"

#include "base/readable.h"
#include "intercept/linker.h"
#include "opencl/driver/call.h"
#include "opencl/driver/layers.h"
#include "record/answers.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/symbols.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

enum {
    MOST_DRIVERS = 32
};

/* A library that exports one of these can make objects and run kernels. */
static const char *const telltales[] = {"clCreateContext", "cuInit", "cudaMalloc", "hipMalloc"};

static _Atomic uintptr_t drivers[MOST_DRIVERS]; /* an address in each */
static _Atomic bool has_setter;

static void keep_driver(uintptr_t address)
{
    static _Atomic size_t count;
    for (size_t i = 0; i < MOST_DRIVERS; i++) {
        if (drivers[i] == address)
            return;
    }
    drivers[count++ % MOST_DRIVERS] = address;
}

/* The first word of a platform is its table. That may be on the heap, but its functions are not. */
static uintptr_t first_function_of(cl_platform_id platform)
{
    if (!memory_is_readable((uintptr_t)platform, sizeof(void *)))
        return 0;
    const uintptr_t *slot = *(const uintptr_t **)platform + SLOT_OF_clGetPlatformInfo;
    return memory_is_readable((uintptr_t)slot, sizeof *slot) ? *slot : 0;
}

void unseen_meet_drivers(const struct library *beneath)
{
    cl_platform_id platforms[MOST_DRIVERS];
    cl_uint count = 0;
    struct module loader;
    if (linker_shim_is_preloaded() || !module_at(beneath->start, &loader) ||
        CL(beneath, clGetPlatformIDs)(MOST_DRIVERS, platforms, &count) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < MIN(count, MOST_DRIVERS); i++) {
        struct module driver;
        if (module_at(first_function_of(platforms[i]), &driver) &&
            driver.position > loader.position)
            keep_driver(driver.start);
    }
}

static bool is_driver(const struct module *module)
{
    for (size_t i = 0; i < MOST_DRIVERS; i++) {
        if (drivers[i] == module->start)
            return true;
    }
    return false;
}

static bool takes_layers(const struct module *module)
{
    static const char variable[] = "OPENCL_LAYERS";
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        if (header->p_type == PT_LOAD && (header->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem((void *)(module->bias + header->p_vaddr), header->p_filesz, variable,
                   sizeof variable))
            return true;
    }
    return false;
}

/* The program may have changed the variable. Debian's loader itself cuts it at the first colon. */
static bool passes_calls_on(const struct module *module)
{
    for (const struct layer *layer = layers; layer; layer = layer->next) {
        if (layer->loader_start == module->start)
            return true;
    }
    const char *list = getenv("OPENCL_LAYERS");
    return list && strstr(list, base_name(module_self()->path)) && takes_layers(module);
}

static bool exports_a_telltale(const struct module *module)
{
    for (size_t i = 0; i < COUNT_OF(telltales); i++) {
        if (module_symbol(module, telltales[i]).address)
            return true;
    }
    return false;
}

/* Only an extension's: nobody sets arguments through one library to launch through another. */
static bool exports_a_setter(const struct module *module)
{
    static const char prefix[] = "clSetKernel";
    const char *name = module_table(module, DT_STRTAB);
    const char *end = name ? name + module_value(module, DT_STRSZ) : NULL;
    for (; name && (name = memmem(name, (size_t)(end - name), prefix, strlen(prefix))); name++) {
        if (opencl_is_extension(name) && module_symbol(module, name).address)
            return true;
    }
    return false;
}

static bool examine(const struct module *module, void *names)
{
    /* Under LOCK_MODULES. New modules are at the end, unless an old one has gone. */
    static size_t examined;
    static unsigned long long unloads;
    static unsigned epoch; /* it moves on in a child too, whose trace is its own */
    if (module->unloads != unloads || epoch != modules_epoch)
        examined = 0;
    unloads = module->unloads;
    epoch = modules_epoch;
    if (module->position < examined)
        return false;
    examined = module->position + 1;
    if (is_driver(module) || module_symbol(module, "clGetLayerInfo").address)
        return false;
    if (exports_a_setter(module))
        has_setter = true;
    if (exports_a_telltale(module) && !passes_calls_on(module)) {
        const char *name = *module->path ? base_name(module->path) : program_invocation_short_name;
        text_append(names, name, strlen(name) + 1);
    }
    return false;
}

void unseen_search(void)
{
    if (!layers || linker_shim_is_preloaded())
        return;
    __atomic_or_fetch(&trace_header()->flags, TRACE_ONLY_LAYER, __ATOMIC_RELAXED);
    SCOPED_TEXT(names);
    modules_search(examine, &names);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1) {
        const char *name = names.data + at;
        cl_has_unseen_objects = true;
        answer_record((struct trace_answer){.kind = ANSWER_UNSEEN_LIBRARY}, name, NULL);
        if (trace_is_first(name))
            log_line("an OpenCL layer cannot see calls to %.200s. LD_PRELOAD can.", name);
    }
}

bool unseen_has_setter(void)
{
    unseen_search();
    return has_setter;
}
