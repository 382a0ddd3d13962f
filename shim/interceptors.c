/* The families of APIs whose functions dlsym() wraps. */
#include "cuda/api/forward.h"
#include "intercept/dlsym.h"
#include "opencl/api/extensions.h"
#include "opencl/api/wrappers.h"

const struct interceptor interceptors[] = {
    {opencl_claims, opencl_wrap_symbol},
    {cuda_claims, cuda_wrap_symbol},
    {0},
};
