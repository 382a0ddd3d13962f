// Compiles only if the shim's structs and numbers are HIP's too. It follows amd.h and signatures.h.
#include "same.h"

SAME(ours::GPU_INVALID_VALUE, hipErrorInvalidValue);
SAME(ours::GPU_OUT_OF_MEMORY, hipErrorOutOfMemory);
SAME(ours::GPU_UNLOADING, hipErrorDeinitialized);
SAME(ours::GPU_INVALID_CONFIGURATION, hipErrorInvalidConfiguration);
SAME(ours::GPU_NOT_READY, hipErrorNotReady);
SAME(ours::GPU_NOT_SUPPORTED, hipErrorNotSupported);
SAME(ours::COPY_TO_DEVICE, hipMemcpyHostToDevice);
SAME(ours::COPY_TO_HOST, hipMemcpyDeviceToHost);
SAME(ours::COPY_BY_ADDRESS, hipMemcpyDefault);
SAME(ours::LOCATION_DEVICE, hipMemLocationTypeDevice);
SAME(ours::ARRAY_LAYERED, hipArrayLayered);
SAME(ours::ARRAY_CUBEMAP, hipArrayCubemap);
SAME(sizeof(ours::hip_kernel_node), sizeof(hipKernelNodeParams));
FIELD(hip_kernel_node, function, hipKernelNodeParams, func);
FIELD(allocation_properties, location, hipMemPoolProps, location);
FIELD(external_memory, size, hipExternalMemoryHandleDesc, size);
FIELD(channel_bits, kind, hipChannelFormatDesc, f);
FIELD(array_descriptor, channels, HIP_ARRAY_DESCRIPTOR, NumChannels);
FIELD(array3d_descriptor, flags, HIP_ARRAY3D_DESCRIPTOR, Flags);
FIELD(runtime_copy3d, to.memory, hipMemcpy3DParms, dstPtr);
FIELD(runtime_copy3d, direction, hipMemcpy3DParms, kind);
