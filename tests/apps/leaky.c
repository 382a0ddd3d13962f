/* Processes some frames, and forgets the scratch buffer of each. With "corrected", it does not. */
#include "apps/support.h"

enum {
    FRAMES = 12,
    FRAME_BYTES = 640 * 480
};

static void process_frame(struct gpu gpu, bool is_corrected)
{
    cl_mem frame = NEW_BUFFER(gpu, FRAME_BYTES);
    cl_mem scratch = NEW_BUFFER(gpu, FRAME_BYTES); /* at: scratch */
    CHECK(clEnqueueCopyBuffer(gpu.queue, frame, scratch, 0, 0, FRAME_BYTES, 0, NULL, NULL));
    CHECK(clFinish(gpu.queue));
    CHECK(clReleaseMemObject(frame));
    if (is_corrected)
        CHECK(clReleaseMemObject(scratch));
}

int main(int count, char **arguments)
{
    struct gpu gpu = gpu_open();
    for (int i = 0; i < FRAMES; i++)
        process_frame(gpu, count > 1 && strcmp(arguments[1], "corrected") == 0); /* at: loop */
    gpu_close(gpu);
    return 0;
}
