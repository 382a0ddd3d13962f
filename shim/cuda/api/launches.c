/* Launches of kernels and graphs. */
#include "cuda/api/handlers.h"
#include "cuda/driver/devices.h"
#include "cuda/state/graphs.h"
#include "cuda/state/kernels.h"
#include "record/counters.h"
#include "record/pending_launches.h"
#include "runtime/trace_writer.h"

struct launch {
    struct cuda_call *call;
    void *stream;
    struct dim3 grid, block; /* zeros if they are not known */
};

static void add_kernel_fact(struct cuda_call *call, const char *fact, int attribute,
                            const void *function)
{
    int value = 0;
    if (DRIVER(call, cuFuncGetAttribute, &value, attribute, function) == GPU_SUCCESS ||
        DRIVER(call, cuKernelGetAttribute, &value, attribute, function, cuda_place(call).device) ==
            GPU_SUCCESS)
        text_printf(&call->facts, "%s=%d\n", fact, value);
}

static void add_block_facts(struct cuda_call *call, struct dim3 block)
{
    int device = cuda_place(call).device;
    int most_registers = 0;
    int most_threads = 0;
    DRIVER(call, cuDeviceGetAttribute, &most_registers, ATTRIBUTE_REGISTERS_PER_BLOCK, device);
    DRIVER(call, cuDeviceGetAttribute, &most_threads, ATTRIBUTE_THREADS_PER_BLOCK, device);
    text_printf(&call->facts, "threads=%u\nblock-threads=%d\nblock-registers=%d\n",
                block.x * block.y * block.z, most_threads, most_registers);
}

static void count(const struct launch *launch, struct kernel_entry *kernel, uint64_t times)
{
    struct dim3 grid = launch->grid;
    struct dim3 block = launch->block;
    kernel_count_launch(kernel);
    struct trace_kernel *record = LOAD(kernel->record);
    if (record && times > 1)
        ADD(record->launches, times - 1);
    bool is_deep = grid.z > 1 || block.z > 1;
    struct pending_launch pending = {
        LAUNCH_BY_CUDA,
        cuda_stream(launch->call, launch->stream),
        .kernel = record,
        .dimensions = is_deep ? 3 : 1 + (grid.y > 1 || block.y > 1),
        .global = {grid.x, grid.y, grid.z},
        .local = {block.x, block.y, block.z},
    };
    pending_add(&launch->call->base.origin, &pending);
}

static bool has_run(const struct launch *launch, int status)
{
    return status == GPU_SUCCESS && !launch->call->base.is_inner &&
           !graph_is_capturing(launch->call, launch->stream);
}

/* For a function that has been launched, and so is sound. NULL if nothing knows its name. */
static struct kernel_entry *learn_name(struct cuda_call *call, const void *function)
{
    if (call->api == API_CUDA_DRIVER)
        cuda_kernel_ask_name(call, function);
    else if (call->subject) /* from the runtime's own call to the driver */
        cuda_kernel_copy_name(function, call->subject);
    return cuda_kernel_find(function);
}

int cuda_launch(struct cuda_call *call, const void *function, struct dim3 grid, struct dim3 block,
                void *stream)
{
    const struct launch launch = {call, stream, grid, block};
    int status = cuda_proceed(call);
    struct kernel_entry *known = cuda_kernel_find(function);
    if (!known && status == GPU_SUCCESS)
        known = learn_name(call, function);
    if (known)
        call->subject = known->name;
    if (status == GPU_TOO_MANY_RESOURCES && call->api == API_CUDA_DRIVER) {
        add_block_facts(call, block);
        add_kernel_fact(call, "registers", FUNCTION_REGISTERS, function);
        add_kernel_fact(call, "kernel-threads", FUNCTION_THREADS_PER_BLOCK, function);
    }
    if ((status == GPU_INVALID_VALUE || status == GPU_INVALID_CONFIGURATION) &&
        !call->base.is_inner)
        add_block_facts(call, block);
    if (has_run(&launch, status))
        count(&launch, known ? known : &(struct kernel_entry){.name = "?"}, 1);
    return status;
}

static unsigned blocks_for(unsigned threads, unsigned block)
{
    return threads > 0 && block > 0 ? (threads - 1) / block + 1 : 0;
}

int cuda_launch_threads(struct cuda_call *call, const void *function, struct dim3 threads,
                        struct dim3 block, void *stream)
{
    struct dim3 grid = {blocks_for(threads.x, block.x), blocks_for(threads.y, block.y),
                        blocks_for(threads.z, block.z)};
    return cuda_launch(call, function, grid, block, stream);
}

int cuda_launch_configured(struct cuda_call *call, const void *function,
                           const struct launch_config *config)
{
    const struct launch_config known = config ? *config : (struct launch_config){0};
    return cuda_launch(call, function, known.grid, known.block, known.stream);
}

static void count_nodes(void *launch, const void *function, uint64_t nodes)
{
    struct kernel_entry *known = cuda_kernel_find(function);
    count(launch, known ? known : &(struct kernel_entry){.name = "?"}, nodes);
}

int cuda_launch_graph(struct cuda_call *call, void *executable, void *stream)
{
    struct launch launch = {call, .stream = stream};
    int status = cuda_proceed(call);
    if (!has_run(&launch, status))
        return status;
    origin_stack(&call->base.origin); /* it enters the dynamic linker, so not under the lock */
    struct graph_work work = graph_visit(executable, count_nodes, &launch);
    if (!work.has_kernels)
        count(&launch, &(struct kernel_entry){.name = "(graph)"}, 1);
    if (work.bytes_to_device > 0)
        counter_add(COUNTER_TO_DEVICE, work.bytes_to_device);
    if (work.bytes_to_host > 0)
        counter_add(COUNTER_TO_HOST, work.bytes_to_host);
    return status;
}
