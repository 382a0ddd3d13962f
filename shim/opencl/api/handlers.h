/* Declares the handler cl_f() of each BY(f) in api.def, so that its definition is checked. */
#pragma once

#include "opencl/driver/call.h"
#include "opencl/driver/parameters.h"

/* A handler makes the program's call itself, with CALL_DRIVER. Its ERROR_CODE is never NULL. */
#define DECLARE_BY(handler) DECLARE, cl_##handler
#define DECLARE_PLAIN SKIP,
#define DECLARE_CREATE SKIP,
#define DECLARE_ALLOCATE SKIP,
#define DECLARE_RETAIN SKIP,
#define DECLARE_RELEASE SKIP,
#define DECLARE_QUERY SKIP,
#define DECLARE_LOOK_UP SKIP,
#define DECLARE(handler, type, ...) type handler(struct cl_call *call MORE_PARAMETERS(__VA_ARGS__));
#define SKIP(...)

#define API(name, linkage, shape, type, handler, ...) APPLY(DECLARE_##handler, type, ##__VA_ARGS__)
#include "opencl/driver/api.def"
#undef API
#undef DECLARE
#undef SKIP
