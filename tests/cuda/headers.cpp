// Compiles only if the shim's declarations agree with the real toolkit's.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace ours
{
#include "formats/cuda_types.h"
}

#define SAME(a, b) static_assert((long)(a) == (long)(b), #a)
#define CODE(name, driver, runtime) \
    SAME(ours::name, driver);       \
    SAME(ours::name, runtime)
#define FIELD(type, field, real_type, real_field) \
    SAME(offsetof(ours::type, field), offsetof(real_type, real_field))

CODE(GPU_INVALID_VALUE, CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidValue);
CODE(GPU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, cudaErrorMemoryAllocation);
CODE(GPU_UNLOADING, CUDA_ERROR_DEINITIALIZED, cudaErrorCudartUnloading);
CODE(GPU_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY, cudaErrorStubLibrary);
CODE(GPU_INVALID_DEVICE, CUDA_ERROR_INVALID_DEVICE, cudaErrorInvalidDevice);
CODE(GPU_NO_CONTEXT, CUDA_ERROR_INVALID_CONTEXT, cudaErrorDeviceUninitialized);
CODE(GPU_NO_KERNEL_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU, cudaErrorNoKernelImageForDevice);
CODE(GPU_UNSUPPORTED_PTX, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, cudaErrorUnsupportedPtxVersion);
CODE(GPU_NOT_FOUND, CUDA_ERROR_NOT_FOUND, cudaErrorSymbolNotFound);
CODE(GPU_NOT_READY, CUDA_ERROR_NOT_READY, cudaErrorNotReady);
CODE(GPU_TOO_MANY_RESOURCES, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, cudaErrorLaunchOutOfResources);
CODE(GPU_NOT_SUPPORTED, CUDA_ERROR_NOT_SUPPORTED, cudaErrorNotSupported);
SAME(ours::GPU_INSUFFICIENT_DRIVER, cudaErrorInsufficientDriver);
SAME(ours::ATTRIBUTE_THREADS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(ours::ATTRIBUTE_REGISTERS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
SAME(ours::ATTRIBUTE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(ours::ATTRIBUTE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(ours::FUNCTION_REGISTERS, CU_FUNC_ATTRIBUTE_NUM_REGS);
SAME(ours::LOOKUP_PER_THREAD, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
SAME(ours::ATTACH_GLOBAL, CU_MEM_ATTACH_GLOBAL);
SAME(ours::MEMORY_HOST, CU_MEMORYTYPE_HOST);
SAME(ours::MEMORY_ARRAY, CU_MEMORYTYPE_ARRAY);
SAME(ours::MEMORY_UNIFIED, CU_MEMORYTYPE_UNIFIED);
SAME(ours::FORMAT_UINT16, CU_AD_FORMAT_UNSIGNED_INT16);
SAME(ours::FORMAT_UINT32, CU_AD_FORMAT_UNSIGNED_INT32);
SAME(ours::FORMAT_INT16, CU_AD_FORMAT_SIGNED_INT16);
SAME(ours::FORMAT_INT32, CU_AD_FORMAT_SIGNED_INT32);
SAME(ours::FORMAT_HALF, CU_AD_FORMAT_HALF);
SAME(ours::FORMAT_FLOAT, CU_AD_FORMAT_FLOAT);
SAME(ours::COPY_TO_DEVICE, cudaMemcpyHostToDevice);
SAME(ours::COPY_TO_HOST, cudaMemcpyDeviceToHost);

#define ATTRIBUTE(name, number) SAME(number, CU_DEVICE_ATTRIBUTE_##name);
#include "formats/cuda_attributes.def"

SAME(sizeof(ours::dim3), sizeof(dim3));
SAME(sizeof(ours::extent), sizeof(cudaExtent));
SAME(sizeof(ours::copy2d), sizeof(CUDA_MEMCPY2D));
FIELD(allocation_properties, location_id, CUmemAllocationProp, location.id);
FIELD(pitched_pointer, pitch, cudaPitchedPtr, pitch);
FIELD(channel_bits, w, cudaChannelFormatDesc, w);
FIELD(array_descriptor, format, CUDA_ARRAY_DESCRIPTOR, Format);
FIELD(array_descriptor, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels);
FIELD(array3d_descriptor, format, CUDA_ARRAY3D_DESCRIPTOR, Format);
FIELD(array3d_descriptor, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels);
FIELD(launch_config, block, CUlaunchConfig, blockDimX);
FIELD(launch_config, block, cudaLaunchConfig_t, blockDim);
FIELD(launch_config, stream, CUlaunchConfig, hStream);
FIELD(launch_config, stream, cudaLaunchConfig_t, stream);
FIELD(copy2d, from.memory_type, CUDA_MEMCPY2D, srcMemoryType);
FIELD(copy2d, from.host, CUDA_MEMCPY2D, srcHost);
FIELD(copy2d, to.device, CUDA_MEMCPY2D, dstDevice);
FIELD(copy2d, to.pitch, CUDA_MEMCPY2D, dstPitch);
FIELD(copy2d, height, CUDA_MEMCPY2D, Height);
