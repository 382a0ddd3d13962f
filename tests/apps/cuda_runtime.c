/* Uses the fake CUDA runtime, shared or static. Each scenario prints the statuses that it gets. */
#include "apps/support.h"
#include "drivers/fake_cuda.h"

#define SHOW(call) printf("%d ", call)

static void *made;

DEFINE(one_of_each)
{
    static char mine[300];
    size_t pitch;
    struct pitched_pointer block;
    struct channel_bits two_floats = {.x = 32, .y = 32};
    SHOW(cudaMalloc(&made, 100));                                             /* at: device */
    SHOW(cudaMallocPitch(&made, &pitch, 100, 2));                             /* at: pitched */
    SHOW(cudaMalloc3D(&block, (struct extent){100, 2, 3}));                   /* at: 3d */
    SHOW(cudaMallocManaged(&made, 200, 1));                                   /* at: managed */
    SHOW(cudaMallocHost(&made, 250));                                         /* at: host */
    SHOW(cudaHostRegister(mine, sizeof mine, 0));                             /* at: registered */
    SHOW(cudaMalloc3DArray(&made, &two_floats, (struct extent){5, 4, 0}, 0)); /* at: array */
    SHOW(cudaEventCreate(&made));                                             /* at: event */
    SHOW(cudaStreamCreate(&made));                                            /* at: stream */
    SHOW(cudaMallocAsync(&made, 400, made));                                  /* at: async */
    SHOW(cudaMallocAsync(&made, 1, NULL));
    SHOW(cudaFree(made));
}

DEFINE(resets)
{
    cudaMalloc(&made, 1);
    cudaSetDevice(1);
    one_of_each(gpu, number);
    cudaDeviceReset();
}

DEFINE(captures)
{
    void *stream;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, 0);
    SHOW(cudaMallocAsync(&made, 64, stream));
    SHOW(cudaStreamEndCapture(stream, NULL));
    SHOW(cudaStreamQuery(stream));
    cudaStreamDestroy(stream);
}

/* As OpenCV's GpuMat does, with an error of the program's own left pending first. */
DEFINE(gpu_mat)
{
    char in[3][5] = {"abcd", "efgh", "ijkl"};
    char out[3][8] = {""};
    size_t pitch = 0;
    void *twin = NULL;
    if (number)
        cudaSetDevice(9);
    SHOW(cudaMallocPitch(&made, &pitch, 5, 3)); /* at: gpumat */
    SHOW(cudaMallocPitch(&twin, &pitch, 5, 3));
    SHOW(cudaMemcpy2D(made, pitch, in, 5, 5, 3, COPY_TO_DEVICE));
    SHOW(cudaMemcpy2D(twin, pitch, made, pitch, 5, 3, 3));
    SHOW(cudaMemcpy2D(out, 8, twin, pitch, 5, 3, COPY_TO_HOST));
    printf("%s%s%s %zu %d", out[0], out[1], out[2], pitch % 256, cudaGetLastError());
    cudaFree(made);
    cudaFree(twin);
}

DEFINE(fills)
{
    void *blocks[8] = {0};
    size_t available;
    size_t total;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        SHOW(cudaMalloc(&blocks[i], 1 << 20)); /* at: fill */
    cudaMemGetInfo(&available, &total);
    printf("| %zu %zu %d | ", available >> 20, total >> 20, cudaGetLastError());
    SHOW(cudaMemcpy(blocks[7], "x", 1, COPY_TO_DEVICE));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        cudaFree(blocks[i]);
    SHOW(cudaMalloc(&made, 3 << 20));
    cudaFree(made);
}

/* With a number, the copy of the input fails, and nobody looks. */
DEFINE(round_trip)
{
    int values[] = {1, 2, 3};
    int stale[] = {0, 0, 0};
    cudaMalloc(&made, sizeof values);
    cudaMemcpy(made, stale, sizeof stale, COPY_TO_DEVICE);
    cudaMemcpy(number ? NULL : made, values, sizeof values, COPY_TO_DEVICE); /* at: upload */
    cudaMemcpy(values, made, sizeof values, COPY_TO_HOST);                   /* at: download */
    cudaFree(made);
}

DEFINE(attribute)
{
    int value = -1;
    cudaDeviceGetAttribute(&value, (int)number, 0);
    printf("%d", value);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(one_of_each), SCENARIO(resets),     SCENARIO(captures), SCENARIO(gpu_mat),
        SCENARIO(fills),       SCENARIO(round_trip), SCENARIO(attribute)};
    REQUIRE(count > 1);
    find_scenario(scenarios, COUNT_OF(scenarios), arguments[1])
        ->run((struct gpu){0}, count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    return 0;
}
