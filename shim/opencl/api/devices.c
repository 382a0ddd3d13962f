/* Making sub-devices. */
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"

/* The core function and its forerunner differ only in the type of their properties. */
static cl_int create_sub_devices(struct cl_call *call, cl_device_id parent, const void *properties,
                                 cl_uint room, cl_device_id *devices, cl_uint *count)
{
    cl_uint own_count = 0;
    if (devices && !count)
        count = &own_count;
    cl_int status = CALL_DRIVER(call, clCreateSubDevices, parent, properties, room, devices, count);
    for (cl_uint i = 0; status == CL_SUCCESS && devices && i < MIN(room, *count); i++)
        object_made(call, devices[i], KIND_SUB_DEVICE);
    return status;
}

cl_int cl_create_sub_devices(struct cl_call *call, cl_device_id parent,
                             const cl_device_partition_property *properties, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    return create_sub_devices(call, parent, properties, room, devices, count);
}

cl_int cl_create_sub_devices_ext(struct cl_call *call, cl_device_id parent,
                                 const cl_device_partition_property_ext *properties, cl_uint room,
                                 cl_device_id *devices, cl_uint *count)
{
    return create_sub_devices(call, parent, properties, room, devices, count);
}
