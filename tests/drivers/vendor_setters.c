/*
 * A fake vendor's library, which exports functions that set kernel arguments. They go straight to
 * the driver's dispatch table, as a real vendor's would, so no call of theirs can be intercepted.
 */
#include "formats/opencl_types.h"

#include <CL/cl_icd.h>
#include <string.h>

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return (*(cl_icd_dispatch **)kernel)->clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_int clSetKernelArgSVMPointerARM(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return set_pointer(kernel, index, pointer);
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return set_pointer(kernel, index, pointer);
}

/* No header has this one. */
cl_int clSetKernelArgPointerFAKE(cl_kernel kernel, cl_uint index, const void *pointer);

cl_int clSetKernelArgPointerFAKE(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return set_pointer(kernel, index, pointer);
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clSetKernelArgSVMPointerARM") == 0)
        return clSetKernelArgSVMPointerARM;
    if (strcmp(name, "clSetKernelArgMemPointerINTEL") == 0)
        return clSetKernelArgMemPointerINTEL;
    return strcmp(name, "clSetKernelArgPointerFAKE") == 0 ? clSetKernelArgPointerFAKE : NULL;
}
