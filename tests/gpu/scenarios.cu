// What the fake CUDA is asked in tests/apps, asked of a real one. Usage: scenarios NAME [NUMBER]
// Each prints the statuses that it gets.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#define SHOW(call) printf("%d ", (int)(call))

__global__ void add_one(int *value)
{
    atomicAdd(value, 1);
}

// Keeps more values live than 1024 threads have registers for.
__global__ void greedy(float *values)
{
    float kept[96];
#pragma unroll
    for (int i = 0; i < 96; i++)
        kept[i] = values[i + threadIdx.x];
    for (int round = 0; round < values[0]; round++) {
#pragma unroll
        for (int i = 0; i < 96; i++)
            kept[i] = kept[i] * kept[(i + 7) % 96] + 1;
    }
#pragma unroll
    for (int i = 0; i < 96; i++)
        values[i + threadIdx.x] = kept[i];
}

static int number;

static struct {
    void *device, *pitched, *managed, *host, *async;
    char registered[300];
    cudaPitchedPtr block;
    cudaArray_t array;
    cudaEvent_t event;
    cudaStream_t stream;
} made;

static void keeps()
{
    size_t pitch;
    cudaChannelFormatDesc two_floats = cudaCreateChannelDesc<float2>();
    SHOW(cudaMalloc(&made.device, 100));                                // at: device
    SHOW(cudaMallocPitch(&made.pitched, &pitch, 512, 2));               // at: pitched
    SHOW(cudaMalloc3D(&made.block, make_cudaExtent(512, 2, 3)));        // at: 3d
    SHOW(cudaMallocManaged(&made.managed, 200));                        // at: managed
    SHOW(cudaMallocHost(&made.host, 250));                              // at: host
    SHOW(cudaHostRegister(made.registered, sizeof made.registered, 0)); // at: registered
    SHOW(cudaMallocArray(&made.array, &two_floats, 5, 4));              // at: array
    SHOW(cudaEventCreate(&made.event));                                 // at: event
    SHOW(cudaStreamCreate(&made.stream));                               // at: stream
    SHOW(cudaMallocAsync(&made.async, 400, made.stream));               // at: async
}

static void frees()
{
    keeps();
    for (void *memory : {made.device, made.pitched, made.block.ptr, made.managed})
        SHOW(cudaFree(memory));
    SHOW(cudaFreeAsync(made.async, made.stream));
    SHOW(cudaFreeHost(made.host));
    SHOW(cudaHostUnregister(made.registered));
    SHOW(cudaFreeArray(made.array));
    SHOW(cudaEventDestroy(made.event));
    SHOW(cudaStreamDestroy(made.stream));
}

static void resets()
{
    keeps();
    SHOW(cudaDeviceReset());
}

static void captures()
{
    int *count, *scratch, *result;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStream_t stream = cudaStreamPerThread;
    cudaMallocHost(&result, sizeof *result);
    cudaMalloc(&count, sizeof *count);
    cudaMemset(count, 0, sizeof *count);
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaMallocAsync(&scratch, 64, stream));
    add_one<<<1, 32, 0, stream>>>(count);
    SHOW(cudaMemcpyAsync(result, count, sizeof *count, cudaMemcpyDeviceToHost, stream));
    SHOW(cudaFreeAsync(scratch, stream));
    SHOW(cudaStreamEndCapture(stream, &graph));
    SHOW(cudaGraphInstantiate(&runnable, graph, 0));
    for (int i = 0; i < 2; i++)
        SHOW(cudaGraphLaunch(runnable, stream));
    SHOW(cudaStreamSynchronize(stream));
    printf("| %d ", *result);
    cudaFree(count);
    cudaFreeHost(result);
}

// Each thread forgets one allocation in a hundred.
static void threads()
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 8; i++)
        workers.emplace_back([] {
            for (int round = 0; round < 500; round++) {
                int *value;
                cudaMalloc(&value, 16); // at: threads
                add_one<<<1, 1>>>(value);
                if (round % 100 != 0)
                    cudaFree(value);
            }
        });
    for (std::thread &worker : workers)
        worker.join();
}

static void registers()
{
    float *values;
    cudaMalloc(&values, 8192);
    greedy<<<1, number>>>(values);
    cudaFree(values);
}

int main(int count, char **arguments)
{
    const struct {
        const char *name;
        void (*run)();
    } scenarios[] = {{"keeps", keeps},       {"frees", frees},     {"resets", resets},
                     {"captures", captures}, {"threads", threads}, {"registers", registers}};
    for (const auto &scenario : scenarios) {
        if (count > 1 && strcmp(arguments[1], scenario.name) == 0) {
            number = count > 2 ? atoi(arguments[2]) : 0;
            scenario.run();
            printf("| %d\n", cudaGetLastError());
            return 0;
        }
    }
    return 2;
}
