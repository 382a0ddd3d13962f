// A typical first CUDA program. It checks little, and forgets one allocation.
// Usage: sample [THREADS [crash]]
#include <cstdio>
#include <cstdlib>

__global__ void scale(float *values)
{
    values[threadIdx.x] *= 2;
}

__global__ void crash(float *values)
{
    values[1L << 40] = 0;
}

int main(int count, char **arguments)
{
    float values[1024] = {21};
    float *on_device = nullptr;
    float *forgotten = nullptr;
    cudaSetDevice(2); // at: choose
    cudaGetLastError();
    cudaMalloc(&on_device, sizeof values);
    cudaMalloc(&forgotten, 12345); // at: forgotten
    cudaMemcpy(on_device, values, sizeof values, cudaMemcpyHostToDevice);
    int threads = count > 1 ? atoi(arguments[1]) : 32;
    scale<<<1, threads>>>(on_device); // at: launch
    if (count > 2) {
        crash<<<1, 1>>>(on_device);
        cudaDeviceSynchronize(); // at: wait
    }
    cudaMemcpy(values, on_device, sizeof values, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    printf("%g, error %d\n", values[0], cudaGetLastError());
}
