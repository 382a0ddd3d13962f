/* Kernels' names, and their launches. */
#include "cuda/state/kernels.h"
#include "cuda/api/handlers.h"
#include "cuda/driver/devices.h"
#include "formats/fatbin.h"
#include "record/pending_launches.h"

int cuda_register_function(void *binary, const void *host_function, const char *symbol,
                           const char *name)
{
    (void)binary;
    (void)symbol;
    if (name)
        cuda_kernel_borrow_name(host_function, name);
    return cuda_proceed(cuda_current());
}

int cuda_get_function(void **function, void *module, const char *name)
{
    (void)module;
    int status = cuda_proceed(cuda_current());
    if (status == GPU_SUCCESS)
        cuda_kernel_copy_name(*function, name);
    else if (!cuda_current()->base.is_inner)
        cuda_current()->subject = name;
    return status;
}

int cuda_alias_kernel(void **alias, const void *kernel)
{
    int status = cuda_proceed(cuda_current());
    if (status == GPU_SUCCESS)
        cuda_kernel_alias(*alias, kernel);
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
        gpu_image_visit(image, note_code, &cuda_current()->facts);
    return status;
}

static void add_block_facts(struct cuda_call *call, void *sound_function, struct dim3 block)
{
    word device = (word)cuda_place(call).device;
    int registers = 0;
    int most_registers = 0;
    int most_threads = 0;
    if (sound_function && DRIVER(call, "cuFuncGetAttribute", (word)&registers, FUNCTION_REGISTERS,
                                 (word)sound_function) != GPU_SUCCESS)
        DRIVER(call, "cuKernelGetAttribute", (word)&registers, FUNCTION_REGISTERS,
               (word)sound_function, device);
    DRIVER(call, "cuDeviceGetAttribute", (word)&most_registers, ATTRIBUTE_REGISTERS_PER_BLOCK,
           device);
    DRIVER(call, "cuDeviceGetAttribute", (word)&most_threads, ATTRIBUTE_THREADS_PER_BLOCK, device);
    text_printf(&call->facts, "threads=%u\nblock-threads=%d\nregisters=%d\nblock-registers=%d\n",
                block.x * block.y * block.z, most_threads, registers, most_registers);
}

static void note_launch(struct cuda_call *call, struct kernel_entry *kernel, struct dim3 grid,
                        struct dim3 block, void *stream)
{
    kernel_count_launch(kernel);
    bool is_deep = grid.z > 1 || block.z > 1;
    struct pending_launch pending = {
        LAUNCH_BY_CUDA,
        stream,
        .kernel = LOAD(kernel->record),
        .dimensions = is_deep ? 3 : 1 + (grid.y > 1 || block.y > 1),
        .global = {grid.x, grid.y, grid.z},
        .local = {block.x, block.y, block.z},
    };
    pending_add(&call->base.origin, &pending);
}

static int launch(void *function, struct dim3 grid, struct dim3 block, void *stream)
{
    struct cuda_call *call = cuda_current();
    int status = cuda_proceed(call);
    bool is_driver = call->api == API_CUDA_DRIVER;
    struct kernel_entry *known = cuda_kernel_find(function);
    const char *asked = NULL;
    if (!known && is_driver && status == GPU_SUCCESS &&
        DRIVER(call, "cuFuncGetName", (word)&asked, (word)function) == GPU_SUCCESS && asked) {
        cuda_kernel_copy_name(function, asked);
        known = cuda_kernel_find(function);
    }
    if (known)
        call->subject = known->name;
    if (status == GPU_TOO_MANY_RESOURCES && is_driver)
        add_block_facts(call, function, block);
    if (status == GPU_INVALID_VALUE && !call->base.is_inner)
        add_block_facts(call, NULL, block);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        note_launch(call, known ? known : &(struct kernel_entry){.name = "?"}, grid, block, stream);
    return status;
}

int cuda_driver_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned x, unsigned y, unsigned z, unsigned shared, void *stream)
{
    (void)shared;
    return launch(function, (struct dim3){grid_x, grid_y, grid_z}, (struct dim3){x, y, z}, stream);
}

int cuda_runtime_launch(void *function, struct dim3 grid, struct dim3 block, void **arguments,
                        size_t shared, void *stream)
{
    (void)arguments;
    (void)shared;
    return launch(function, grid, block, stream);
}

int cuda_configured_launch(const struct launch_config *config, void *function)
{
    const struct launch_config known = config ? *config : (struct launch_config){0};
    return launch(function, known.grid, known.block, known.stream);
}
