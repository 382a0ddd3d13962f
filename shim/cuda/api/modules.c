/* Modules, and the names of their kernels. */
#include "cuda/api/handlers.h"
#include "cuda/state/kernels.h"
#include "formats/fatbin.h"

int cuda_register_function(struct cuda_call *call, const void *host_function, const char *name)
{
    if (name)
        cuda_kernel_borrow_name(host_function, name);
    return cuda_proceed(call);
}

int cuda_get_function(struct cuda_call *call, void **function, const char *name)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        cuda_kernel_copy_name(*function, name);
    else if (!call->base.is_inner)
        call->subject = name;
    return status;
}

int cuda_alias_kernel(struct cuda_call *call, void **alias, const void *kernel)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        cuda_kernel_alias(*alias, kernel);
    return status;
}

static void note_code(const struct gpu_code *code, void *facts)
{
    char name[GPU_CODE_NAME];
    text_printf(facts, "code=%s\n", gpu_code_name(code, name));
}

int cuda_load_module(struct cuda_call *call, void **module, const void *image)
{
    int status = cuda_create(call, module);
    /* After these two the driver has read the image, so it is sound. */
    if (call->api == API_CUDA_DRIVER &&
        (status == GPU_NO_KERNEL_IMAGE || status == GPU_UNSUPPORTED_PTX))
        gpu_image_visit(image, note_code, &call->facts);
    return status;
}
