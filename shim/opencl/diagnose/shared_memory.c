/*
 * Allocations of SVM, and of Intel's USM. clSVMAlloc gives no code, so its cause is worked out from
 * its arguments, and the call gets the code that fits. Lack of memory is only the last guess.
 */
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"

#include <inttypes.h>

enum {
    /* That of long16. Drivers may refuse more, but many take it. */
    LARGEST_SURE_ALIGNMENT = 128,
    ACCESS_FLAGS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    SVM_FLAGS = ACCESS_FLAGS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
};

/* Arm's extension uses the same numbers. */
static const struct {
    cl_svm_mem_flags flag;
    cl_device_svm_capabilities capability;
    const char *name;
} optional_flags[] = {
    {CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "CL_MEM_SVM_FINE_GRAIN_BUFFER"},
    {CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS, "CL_MEM_SVM_ATOMICS"},
};

static bool has_several_bits(uint64_t bits)
{
    return (bits & (bits - 1)) != 0;
}

static bool explain_odd_alignment(struct diagnosis **diagnosis, cl_uint alignment)
{
    if (!has_several_bits(alignment))
        return false;
    diagnosis_add_cause(diagnosis,
                        "The call asks for an alignment of %u bytes, which is not a power of two.",
                        alignment);
    diagnosis_add_advice(diagnosis, "Ask for an alignment of 0, which suits every type.");
    return true;
}

static bool explain_large_alignment(struct diagnosis **diagnosis, cl_uint alignment)
{
    if (alignment <= LARGEST_SURE_ALIGNMENT)
        return false;
    diagnosis_add_cause(
        diagnosis, "The call asks for an alignment of %u bytes, and a driver need allow only %d.",
        alignment, LARGEST_SURE_ALIGNMENT);
    diagnosis_add_advice(diagnosis, "Ask for an alignment of 0, which suits every type.");
    return true;
}

static bool explain_contradiction(struct diagnosis **diagnosis, cl_svm_mem_flags flags)
{
    if (has_several_bits(flags & ACCESS_FLAGS)) {
        diagnosis_add_cause(diagnosis, "The flags have more than one of CL_MEM_READ_WRITE, "
                                       "CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY.");
        diagnosis_add_advice(diagnosis, "Give only CL_MEM_READ_WRITE.");
        return true;
    }
    if ((flags & CL_MEM_SVM_ATOMICS) && !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER)) {
        diagnosis_add_cause(
            diagnosis, "The flags have CL_MEM_SVM_ATOMICS without CL_MEM_SVM_FINE_GRAIN_BUFFER.");
        diagnosis_add_advice(diagnosis, "Give both flags, or neither.");
        return true;
    }
    return false;
}

/* Vendors add flags of their own, so this is no proof. */
static bool explain_foreign_flags(struct diagnosis **diagnosis, cl_svm_mem_flags flags)
{
    uint64_t foreign = flags & ~(cl_svm_mem_flags)SVM_FLAGS;
    if (foreign == 0)
        return false;
    diagnosis_add_cause(diagnosis, "The flags have 0x%" PRIx64 ", which is not a flag of SVM.",
                        foreign);
    diagnosis_add_advice(diagnosis, "Leave that flag out.");
    return true;
}

static bool explain_lack(struct cl_call *call, const struct svm_request *asked)
{
    cl_device_svm_capabilities has;
    if (!context_common_bits(call, asked->context, asked->capabilities_query, &has))
        return false;
    if (has == 0) {
        diagnosis_add_cause(&call->diagnosis, "The device has no shared virtual memory.");
        diagnosis_add_advice(&call->diagnosis, "Use a buffer.");
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(optional_flags); i++) {
        if (!(asked->flags & optional_flags[i].flag) || (has & optional_flags[i].capability))
            continue;
        diagnosis_add_cause(&call->diagnosis,
                            "The call asks for %s, and the device does not support that.",
                            optional_flags[i].name);
        diagnosis_add_advice(&call->diagnosis,
                             "Leave that flag out, and map the memory while the host uses it.");
        return true;
    }
    return false;
}

static bool explain_svm_arguments(struct cl_call *call, const struct svm_request *asked)
{
    struct diagnosis **diagnosis = &call->diagnosis;
    if (explain_odd_alignment(diagnosis, asked->alignment) ||
        explain_contradiction(diagnosis, asked->flags) || explain_lack(call, asked))
        return true;
    return allocation_should_fit(call, asked->context, asked->size) &&
           (explain_foreign_flags(diagnosis, asked->flags) ||
            explain_large_alignment(diagnosis, asked->alignment));
}

void diagnose_svm(struct cl_call *call, const struct svm_request *asked)
{
    if (call->status == CL_INVALID_OPERATION) /* the driver lacks the function */
        return;
    if (!context_has_devices(call, asked->context))
        call->status = CL_INVALID_CONTEXT;
    else if (explain_svm_arguments(call, asked))
        call->status = CL_INVALID_VALUE;
    else
        diagnose_allocation(call, asked->context, asked->size);
}

void diagnose_usm(struct cl_call *call, cl_context context, size_t size, cl_uint alignment,
                  bool is_on_host)
{
    if (call->status == CL_INVALID_VALUE) {
        if (!explain_odd_alignment(&call->diagnosis, alignment))
            explain_large_alignment(&call->diagnosis, alignment);
    } else if (call->status == CL_INVALID_OPERATION) {
        diagnosis_add_cause(&call->diagnosis,
                            "The device does not support this sort of unified shared memory.");
        diagnosis_add_advice(&call->diagnosis, "Use a buffer.");
    } else if (call->status == CL_INVALID_BUFFER_SIZE || !is_on_host) {
        diagnose_allocation(call, context, size);
    }
}
