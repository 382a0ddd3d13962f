/* Linear and pitched memory, with the fallbacks for when the driver will not give it. */
#include "cuda/hooks.h"
#include "cuda/objects.h"
#include "policy/budget.h"
#include "record/counters.h"
#include "runtime/log.h"
#include "runtime/settings.h"

enum {
    /* What NVIDIA's driver gives, and enough for any texture. */
    PITCH_ALIGNMENT = 512
};

/* Only at the driver's layer: a runtime above it then never hears of the failure. */
static int spill(struct cuda_call *call, struct place place, void **pointer, size_t size,
                 int status)
{
    if (status != GPU_OUT_OF_MEMORY || call->binding->layer != LAYER_DRIVER)
        return status;
    struct reservation reservation = budget_reserve_spill(size, place.owner);
    bool is_spilled = reservation.is_granted && ASK_PEER(call, "MemAllocManaged", (word)pointer,
                                                         size, ATTACH_GLOBAL) == GPU_SUCCESS;
    budget_commit(reservation, is_spilled ? *pointer : NULL);
    return is_spilled ? GPU_SUCCESS : status;
}

/* Before the call the place is needed only for the budget. After it, a runtime has a context. */
static struct place place_if_budgeted(const struct cuda_call *call)
{
    bool is_needed =
        (budget_is_set() || budget_may_spill()) && call->binding->layer == LAYER_DRIVER;
    return is_needed ? cuda_place(call) : (struct place){0};
}

static int track(struct cuda_call *call, int status, void *const *pointer, uint64_t size)
{
    if (status == GPU_OUT_OF_MEMORY && !call->outer)
        text_printf(&call->facts, "requested=%llu\n", (unsigned long long)size);
    if (status == GPU_SUCCESS && !call->outer)
        cuda_track(call, cuda_place(call), *pointer, size);
    return status;
}

int cuda_allocate(void **pointer, size_t size)
{
    struct cuda_call *call = cuda_current;
    if (call->binding->row->kind != KIND_DEVICE)
        return track(call, cuda_proceed(call), pointer, size);
    struct place place = place_if_budgeted(call);
    int status = cuda_proceed_within_budget(call, place, pointer, size);
    return track(call, spill(call, place, pointer, size, status), pointer, size);
}

/* Turns the call into a plain allocation. */
static int allocate_linear(struct cuda_call *call, struct place place, void **pointer, size_t size)
{
    static const char *const names[] = {"cuMemAlloc_v2", "cudaMalloc", "hipMalloc"};
    struct binding binding = *call->binding;
    struct cuda_call plain = {&binding, .arguments = WORDS((word)pointer, size)};
    binding.real = module_symbol(&binding.module, names[binding.layer]).address;
    int status =
        binding.real ? cuda_proceed_within_budget(&plain, place, pointer, size) : GPU_NOT_SUPPORTED;
    text_free(&plain.facts);
    if (status == GPU_SUCCESS && counter_add(COUNTER_PITCHED, size))
        log_line("%s is not supported by this driver. Serving it with aligned linear memory.",
                 call->binding->call.name);
    return status;
}

int cuda_allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height)
{
    struct cuda_call *call = cuda_current;
    size_t aligned = ROUND_UP(width, PITCH_ALIGNMENT);
    size_t size;
    if (!pointer || !pitch || aligned < width || __builtin_mul_overflow(aligned, height, &size))
        return cuda_proceed(call);
    struct place place = place_if_budgeted(call);
    bool had_error = cuda_has_pending_error(call);
    int first = cuda_proceed_within_budget(call, place, pointer, size);
    bool is_unsupported = first == GPU_NOT_SUPPORTED && settings.repair == REPAIR_ON && size > 0;
    int status = spill(call, place, pointer, size,
                       is_unsupported ? allocate_linear(call, place, pointer, size) : first);
    if (status == GPU_SUCCESS && first != GPU_SUCCESS) {
        *pitch = aligned;
        cuda_forget_error(call, had_error);
    }
    return track(call, status, pointer, status == GPU_SUCCESS ? *pitch * height : size);
}

int cuda_allocate_3d(struct pitched_pointer *made, struct extent extent)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    size_t pitch = status == GPU_SUCCESS ? made->pitch : extent.width;
    return track(call, status, (void **)made, (uint64_t)pitch * extent.height * extent.depth);
}

int cuda_allocate_async(void **pointer, size_t size, void *stream)
{
    struct cuda_call *call = cuda_current;
    if (cuda_is_capturing(call, stream)) /* the graph owns it */
        return cuda_proceed(call);
    struct place place = {place_if_budgeted(call).device, NULL};
    int status = cuda_proceed_within_budget(call, place, pointer, size);
    if (status != GPU_SUCCESS || call->outer)
        return track(call, status, pointer, size);
    cuda_track(call, (struct place){cuda_place(call).device, NULL}, *pointer, size);
    return status;
}

int cuda_allocate_from_pool(void **pointer, size_t size, void *pool, void *stream)
{
    (void)pool;
    return cuda_allocate_async(pointer, size, stream);
}

int cuda_register_host(void *pointer, size_t size)
{
    return track(cuda_current, cuda_proceed(cuda_current), &pointer, size);
}
