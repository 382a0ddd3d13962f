/* Declares the cl_f() of each BY(f) in api.def, so that definitions are checked against it. */
#pragma once

#include "base/parameters.h"
#include "opencl/driver/call.h"

/* A hook makes the program's call itself. Where there is a pointer for the code, it is not NULL. */
#define HOOK_PLAIN(...)
#define HOOK_RETAIN(...)
#define HOOK_RELEASE(...)
#define HOOK_QUERY(...)
#define HOOK_ALLOCATE(...)
#define HOOK_BY(hook) cl_##hook HOOK_PARAMETERS
#define HOOK_PARAMETERS(...) (struct cl_call *, __VA_ARGS__);
#define RESULT_PLAIN(type)
#define RESULT_RETAIN(type)
#define RESULT_RELEASE(type)
#define RESULT_QUERY(type)
#define RESULT_ALLOCATE(type)
#define RESULT_BY(hook) RESULT_TYPE
#define RESULT_TYPE(type) type

#define API(name, linkage, shape, type, hook, ...) RESULT_##hook(type) HOOK_##hook(__VA_ARGS__)
#include "opencl/driver/api.def"
#undef API
