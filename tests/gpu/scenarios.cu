// Scenarios for the runtime, static and shared.
#include "scenario.h"

#include <thread>
#include <vector>

__global__ void crash(int *value)
{
    *value = 1;
}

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

static struct {
    void *device, *pitched, *managed, *host, *async;
    char registered[300];
    cudaPitchedPtr block;
    cudaArray_t array;
    cudaEvent_t event;
    cudaStream_t stream;
} made;

static void make_all()
{
    size_t pitch;
    cudaChannelFormatDesc two_floats = {32, 32, 0, 0, cudaChannelFormatKindFloat};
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

static void keeps()
{
    make_all();
    if (!number)
        return;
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
    make_all();
    SHOW(cudaDeviceReset());
}

static void captures()
{
    int *count, *scratch, *result;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStream_t stream = cudaStreamPerThread;
    cudaMallocHost(&result, sizeof *result);
    *result = 0;
    cudaMalloc(&count, sizeof *count);
    cudaMemset(count, 0, sizeof *count);
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaMallocAsync(&scratch, 64, stream));
    add_one<<<1, 32, 0, stream>>>(count);
    SHOW(cudaMemcpyAsync(result, count, sizeof *count, cudaMemcpyDeviceToHost, stream));
    SHOW(cudaFreeAsync(scratch, stream));
    SHOW(cudaStreamEndCapture(stream, &graph));               // at: graph
    SHOW(cudaGraphInstantiateWithFlags(&runnable, graph, 0)); // at: executable
    for (int i = 0; i < 3; i++)
        SHOW(cudaGraphLaunch(runnable, stream));
    SHOW(cudaStreamSynchronize(stream));
    printf("| %d ", *result);
    cudaFree(count);
    cudaFreeHost(result);
    if (number) {
        SHOW(cudaGraphExecDestroy(runnable));
        SHOW(cudaGraphDestroy(graph));
    }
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
    cudaMemset(values, 0, 8192); // the first is its number of rounds
    greedy<<<1, number>>>(values);
    cudaFree(values);
}

// A program with no fault, whose runtime still hears "no" from the driver as it starts and ends.
static void polls()
{
    int *value;
    cudaMalloc(&value, sizeof *value);
    add_one<<<1, 32>>>(value);
    cudaStreamQuery(0);
    SHOW(cudaDeviceSynchronize());
    cudaFree(value);
}

// A failure stays the last error through calls that succeed, until it is read.
static void errors()
{
    void *memory;
    add_one<<<1, 2000>>>(nullptr);
    SHOW(cudaPeekAtLastError());
    SHOW(cudaMalloc(&memory, 100));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&memory, 1ULL << 42));
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
}

// Counts the blocks of 32 MiB that it gets, and that keep what is copied to their ends.
static void fills()
{
    const int words = 8 << 20;
    int blocks = 0;
    for (int *block, back; blocks < 8 && !cudaMalloc(&block, words * sizeof *block); blocks++) {
        add_one<<<1, 1>>>(block);
        cudaMemcpy(block + words - 1, &blocks, sizeof blocks, cudaMemcpyHostToDevice);
        if (cudaMemcpy(&back, block + words - 1, sizeof back, cudaMemcpyDeviceToHost) ||
            back != blocks)
            break;
    }
    SHOW(blocks);
}

// As a caching allocator does.
static void retries()
{
    int *cached, *wanted;
    cudaMalloc(&cached, 70 << 20);
    SHOW(cudaMalloc(&wanted, 80 << 20));
    cudaFree(cached);
    SHOW(cudaMalloc(&wanted, 80 << 20));
    add_one<<<1, 1>>>(wanted);
    cudaFree(wanted);
}

// With 1, the null pointer comes from an allocation that failed, and another then succeeds.
static void crashes()
{
    int *missing = nullptr, *other;
    if (number)
        SHOW(cudaMalloc(&missing, 1ULL << 42));
    SHOW(cudaMalloc(&other, 100));
    crash<<<1, 1>>>(missing);
    SHOW(cudaDeviceSynchronize()); // at: wait
    SHOW(cudaFree(other));
}

int main(int count, char **arguments)
{
    play(count, arguments,
         {{"keeps", keeps},
          {"resets", resets},
          {"captures", captures},
          {"threads", threads},
          {"registers", registers},
          {"polls", polls},
          {"errors", errors},
          {"fills", fills},
          {"retries", retries},
          {"crashes", crashes}});
    printf("| %d\n", cudaGetLastError());
}
