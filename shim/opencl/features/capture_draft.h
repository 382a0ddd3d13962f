/* A capture's model while it is put together, from the shim's records and the driver's answers. */
#pragma once

#include "formats/capture.h"
#include "opencl/driver/call.h"

/* Where the contents of a piece of memory are. */
struct memory_source {
    cl_mem handle;  /* NULL for SVM */
    uint64_t start; /* of the part that the launch reaches */
    uint64_t end;
};

/* The functions that fill it in run under arena_try(), and hold nothing of the driver's. */
struct capture_draft {
    struct arena arena;
    struct cl_call *call;
    cl_device_id device;
    struct capture model;
    CAPTURE_LIST(struct memory_source) sources; /* one for each of the model's memory */
};

/* The reason completes "cannot be replayed: ". */
PRINTF_LIKE(2) void draft_obstacle(struct capture_draft *draft, const char *format, ...);
void draft_device(struct capture_draft *draft);

/* The driver's answer of up to 8 bytes, or 0. The arguments are those before the size. */
#define ASK_NUMBER(call, function, type, ...)                             \
    __extension__({                                                       \
        type answer = 0;                                                  \
        DRIVER(call, function)(__VA_ARGS__, sizeof(type), &answer, NULL); \
        answer;                                                           \
    })
