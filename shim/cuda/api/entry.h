/* What every CUDA, HIP and NVRTC call goes through, between its hook and its handler. */
#pragma once

#include "cuda/driver/call.h"

/* What a hook knows of its function's type. Both are given the struct that holds its arguments. */
struct hook {
    cuda_passer *pass_on;
    int (*handle)(struct cuda_call *call, const void *arguments);
};

/* `caller` is the hook's return address. Returns the status for the program. */
int cuda_enter(double ticket, void *caller, const struct hook *hook, const void *arguments);
