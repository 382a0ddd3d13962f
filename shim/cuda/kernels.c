/* Kernels' names, and their launches. */
#include "base/table.h"
#include "cuda/devices.h"
#include "cuda/hooks.h"
#include "formats/fatbin.h"
#include "record/counters.h"
#include "runtime/locks.h"

#include <stdlib.h>

/* Never freed, so that a thread may keep a shortcut. A reused handle gets a new record. */
struct named {
    struct table_entry entry;
    _Atomic bool is_replaced;
    struct trace_kernel *record;
    const char *name;
    char copy[];
};

static struct table kernels;

static struct named *find(const void *handle)
{
    static PER_THREAD struct named *recent;
    if (recent && recent->entry.key == handle && !recent->is_replaced)
        return recent;
    SCOPED_LOCK(LOCK_PROGRAMS);
    return recent = (struct named *)table_find(&kernels, handle);
}

/* A library may register a hundred thousand names, which last as long as its handles do. */
static void remember(const void *handle, const char *name, bool is_lasting)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct named *old = (struct named *)table_find(&kernels, handle);
    if (old && (old->name == name || (old->name == old->copy && strcmp(old->name, name) == 0)))
        return;
    if (old) {
        old->is_replaced = true;
        table_remove(&kernels, &old->entry);
    }
    struct named *named = malloc(sizeof *named + (is_lasting ? 0 : strlen(name) + 1));
    if (!named)
        return;
    *named = (struct named){.entry.key = handle, .name = name};
    if (!is_lasting)
        named->name = memcpy(named->copy, name, strlen(name) + 1);
    if (!table_insert(&kernels, &named->entry))
        free(named);
}

int cuda_register_function(void *binary, const void *host_function, const char *symbol,
                           const char *name)
{
    (void)binary;
    (void)symbol;
    if (name)
        remember(host_function, name, true);
    return cuda_proceed(cuda_current);
}

int cuda_get_function(void **function, void *module, const char *name)
{
    (void)module;
    int status = cuda_proceed(cuda_current);
    if (status == GPU_SUCCESS)
        remember(*function, name, false);
    else if (!cuda_current->outer)
        cuda_current->subject = name;
    return status;
}

int cuda_alias_kernel(void **alias, const void *kernel)
{
    int status = cuda_proceed(cuda_current);
    const struct named *named = status == GPU_SUCCESS ? find(kernel) : NULL;
    if (named)
        remember(*alias, named->name, false);
    return status;
}

static void note_code(const struct gpu_code *code, void *facts)
{
    char name[GPU_CODE_NAME];
    text_printf(facts, "code=%s\n", gpu_code_name(code, name));
}

int cuda_load_module(void **module, const void *image)
{
    int status = cuda_create(module);
    /* After these two the driver has read the image, so it is sound. */
    if (status == GPU_NO_KERNEL_IMAGE || status == GPU_UNSUPPORTED_PTX)
        gpu_image_visit(image, note_code, &cuda_current->facts);
    return status;
}

static void add_block_facts(struct cuda_call *call, void *sound_function, struct dim3 block)
{
    word device = (word)cuda_place(call).device;
    int registers = 0;
    int most_registers = 0;
    int most_threads = 0;
    if (sound_function && ASK_DRIVER(call, "cuFuncGetAttribute", (word)&registers,
                                     FUNCTION_REGISTERS, (word)sound_function) != GPU_SUCCESS)
        ASK_DRIVER(call, "cuKernelGetAttribute", (word)&registers, FUNCTION_REGISTERS,
                   (word)sound_function, device);
    ASK_DRIVER(call, "cuDeviceGetAttribute", (word)&most_registers, ATTRIBUTE_REGISTERS_PER_BLOCK,
               device);
    ASK_DRIVER(call, "cuDeviceGetAttribute", (word)&most_threads, ATTRIBUTE_THREADS_PER_BLOCK,
               device);
    text_printf(&call->facts, "threads=%u\nblock-threads=%d\nregisters=%d\nblock-registers=%d\n",
                block.x * block.y * block.z, most_threads, registers, most_registers);
}

static int launch(void *function, struct dim3 block)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    bool is_driver = call->binding->layer == LAYER_DRIVER;
    struct named *named = find(function);
    const char *asked = NULL;
    if (!named && is_driver && status == GPU_SUCCESS &&
        ASK_DRIVER(call, "cuFuncGetName", (word)&asked, (word)function) == GPU_SUCCESS && asked) {
        remember(function, asked, false);
        named = find(function);
    }
    if (named)
        call->subject = named->name;
    if (status == GPU_TOO_MANY_RESOURCES && is_driver)
        add_block_facts(call, function, block);
    if (status == GPU_INVALID_VALUE && !call->outer)
        add_block_facts(call, NULL, block);
    if (status == GPU_SUCCESS && !call->outer)
        counter_add_launch(named ? &named->record : &(struct trace_kernel *){NULL},
                           call->subject ? call->subject : "?");
    return status;
}

int cuda_driver_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned x, unsigned y, unsigned z)
{
    (void)grid_x;
    (void)grid_y;
    (void)grid_z;
    return launch(function, (struct dim3){x, y, z});
}

int cuda_runtime_launch(void *function, struct dim3 grid, struct dim3 block)
{
    (void)grid;
    return launch(function, block);
}

int cuda_configured_launch(const struct launch_config *config, void *function)
{
    return launch(function, config ? config->block : (struct dim3){0});
}
