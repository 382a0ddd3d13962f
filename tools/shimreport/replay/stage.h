/* A capture's memory and arguments, made again on a device. All of this runs in the child. */
#pragma once

#include "common/opencl.h"
#include "shimreport/drivers/isolate.h"
#include "shimreport/replay/saved.h"

struct stage {
    struct pool *pool;
    const struct capture *capture;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;

    /* By position in the capture. SVM memory has a buffer instead, on a device without SVM. */
    cl_mem *objects;
    uint8_t **svm;
    GArray *pointers;
};

/* Unless `status` is CL_SUCCESS, sends it and the call's name, and ends the child. */
void stage_require(cl_int status, const char *call);

/* Makes the memory, and sets the kernel's arguments. */
void stage_set_up(struct stage *stage);
/* Gives the memory the contents that it had before the launch. */
void stage_reset(const struct stage *stage);
/* Reads one piece of memory that has no parent. Pointers in it get the capture's addresses. */
void stage_read(const struct stage *stage, size_t position, uint8_t *contents);

/* The flags that say what a kernel may do with it, which are the ones that a replay keeps. */
static inline cl_mem_flags access_flags(const struct capture_memory *memory)
{
    return memory->flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
}

cl_image_desc image_description(const struct capture_memory *image);
