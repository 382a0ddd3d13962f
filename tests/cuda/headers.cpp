// Compiles only if the shim's declarations agree with the real toolkit's.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace ours
{
#include "formats/cuda_types.h"
}

#include "same.h"

#define CODE(name, driver, runtime) \
    SAME(ours::name, driver);       \
    SAME(ours::name, runtime)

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
SAME(ours::GPU_INVALID_CONFIGURATION, cudaErrorInvalidConfiguration);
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
SAME(ours::ARRAY_LAYERED, CUDA_ARRAY3D_LAYERED);
SAME(ours::ARRAY_CUBEMAP, CUDA_ARRAY3D_CUBEMAP);
SAME(ours::ARRAY_SPARSE, CUDA_ARRAY3D_SPARSE);
SAME(ours::ARRAY_DEFERRED_MAPPING, CUDA_ARRAY3D_DEFERRED_MAPPING);
SAME(ours::ARRAY_LAYERED, cudaArrayLayered);
SAME(ours::ARRAY_CUBEMAP, cudaArrayCubemap);
SAME(ours::ARRAY_SPARSE, cudaArraySparse);
SAME(ours::ARRAY_DEFERRED_MAPPING, cudaArrayDeferredMapping);
SAME(ours::FUNCTION_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(ours::POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(ours::LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(ours::ALLOCATION_MANAGED, CU_MEM_ALLOCATION_TYPE_MANAGED);
SAME(ours::NODE_KERNEL, CU_GRAPH_NODE_TYPE_KERNEL);
SAME(ours::NODE_GRAPH, CU_GRAPH_NODE_TYPE_GRAPH);
SAME(ours::NODE_COPY, CU_GRAPH_NODE_TYPE_MEMCPY);
SAME(ours::NODE_ALLOCATION, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
SAME(ours::NODE_FREE, CU_GRAPH_NODE_TYPE_MEM_FREE);
SAME(ours::NODE_CONDITIONAL, CU_GRAPH_NODE_TYPE_CONDITIONAL);
SAME(ours::CHILD_IS_MOVED, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE);
SAME(ours::COPY_ON_DEVICE, cudaMemcpyDeviceToDevice);
SAME(ours::COPY_BY_ADDRESS, cudaMemcpyDefault);
SAME(ours::COPY_TO_DEVICE, cudaMemcpyHostToDevice);
SAME(ours::COPY_TO_HOST, cudaMemcpyDeviceToHost);

#define ATTRIBUTE(name, number) SAME(number, CU_DEVICE_ATTRIBUTE_##name);
#include "formats/cuda_attributes.def"

SAME(sizeof(ours::dim3), sizeof(dim3));
SAME(sizeof(ours::extent), sizeof(cudaExtent));
SAME(sizeof(ours::copy2d), sizeof(CUDA_MEMCPY2D));
SAME(sizeof(ours::copy3d), sizeof(CUDA_MEMCPY3D));
SAME(sizeof(ours::kernel_node), sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
FIELD(kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
FIELD(kernel_node, function, cudaKernelNodeParams, func);
SAME(sizeof(ours::array3d_descriptor), sizeof(CUDA_ARRAY3D_DESCRIPTOR));
FIELD(child_node, graph, CUgraphNodeParams, graph.graph);
FIELD(child_node, ownership, CUgraphNodeParams, graph.ownership);
FIELD(copy3d, to.memory_type, CUDA_MEMCPY3D, dstMemoryType);
FIELD(copy3d, to.device, CUDA_MEMCPY3D_PEER, dstDevice);
FIELD(copy3d, extent, CUDA_MEMCPY3D_PEER, WidthInBytes);
FIELD(runtime_copy3d, to.memory, cudaMemcpy3DParms, dstPtr);
FIELD(runtime_copy3d, direction, cudaMemcpy3DParms, kind);
FIELD(external_memory, size, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, size);
FIELD(external_memory, size, cudaExternalMemoryHandleDesc, size);
FIELD(array3d_descriptor, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);
FIELD(allocation_properties, location, CUmemPoolProps, location);
FIELD(allocation_properties, location, cudaMemPoolProps, location);
FIELD(allocation_properties, location.id, CUmemAllocationProp, location.id);
FIELD(pitched_pointer, pitch, cudaPitchedPtr, pitch);
FIELD(channel_bits, kind, cudaChannelFormatDesc, f);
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
