#include "common/opencl.h"

#include "base/typed.h"

#include <dlfcn.h>

enum {
    MAX_DEVICES = 16,
    MAX_DIMENSIONS = 16,
};

static void *library;
static const char *preferred;

void opencl_prefer(const char *path)
{
    preferred = path;
}

void *opencl_function(const char *name)
{
    return dlsym(library, name);
}

static cl_uint list_devices(cl_device_id devices[MAX_DEVICES])
{
    static const char *const usual[] = {"libOpenCL.so.1", "libOpenCL.so", "libmali.so", NULL};
    library =
        open_driver(preferred ? (const char *const[]){preferred, NULL} : usual, "clGetPlatformIDs");
    cl_platform_id platforms[MAX_DEVICES];
    cl_uint platform_count = 0;
    cl_uint count = 0;
    if (!library || CL(clGetPlatformIDs)(MAX_DEVICES, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    probe_send("platforms", "%u", platform_count);
    for (cl_uint i = 0; i < MIN(platform_count, MAX_DEVICES) && count < MAX_DEVICES; i++) {
        cl_uint more = 0;
        if (CL(clGetDeviceIDs)(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count,
                               devices + count, &more) == CL_SUCCESS)
            count = MIN(count + more, MAX_DEVICES);
    }
    return count;
}

cl_device_id opencl_device(unsigned number)
{
    cl_device_id devices[MAX_DEVICES];
    return number < list_devices(devices) ? devices[number] : NULL;
}

void probe_platforms(const void *unused)
{
    (void)unused;
    cl_device_id devices[MAX_DEVICES];
    probe_send("devices", "%u", list_devices(devices));
}

void probe_device(const void *number)
{
    static const struct {
        const char *name;
        cl_device_info query;
        bool is_text;
    } questions[] = {
        {"name", CL_DEVICE_NAME, true},
        {"vendor", CL_DEVICE_VENDOR, true},
        {"driver", CL_DRIVER_VERSION, true},
        {"version", CL_DEVICE_VERSION, true},
        {"extensions", CL_DEVICE_EXTENSIONS, true},
        {"type", CL_DEVICE_TYPE, false},
        {"compute units", CL_DEVICE_MAX_COMPUTE_UNITS, false},
        {"group limit", CL_DEVICE_MAX_WORK_GROUP_SIZE, false},
        {"memory", CL_DEVICE_GLOBAL_MEM_SIZE, false},
        {"local memory", CL_DEVICE_LOCAL_MEM_SIZE, false},
        {"address bits", CL_DEVICE_ADDRESS_BITS, false},
        {"largest allocation", CL_DEVICE_MAX_MEM_ALLOC_SIZE, false},
        {"vendor id", CL_DEVICE_VENDOR_ID, false},
        {"images", CL_DEVICE_IMAGE_SUPPORT, false},
        {"image width", CL_DEVICE_IMAGE2D_MAX_WIDTH, false},
        {"image height", CL_DEVICE_IMAGE2D_MAX_HEIGHT, false},
        {"alignment bits", CL_DEVICE_MEM_BASE_ADDR_ALIGN, false},
        {"queue properties", CL_DEVICE_QUEUE_PROPERTIES, false},
    };
    cl_device_id device = opencl_device(*(const unsigned *)number);
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        union {
            char text[16384];
            unsigned long long number; /* little-endian, so any width fits */
        } answer = {{0}};
        CL(clGetDeviceInfo)(device, questions[i].query, sizeof answer - 1, &answer, NULL);
        if (questions[i].is_text)
            probe_send(questions[i].name, "%s", typed_trim(answer.text));
        else
            probe_send(questions[i].name, "%llu", answer.number);
    }
    size_t items[MAX_DIMENSIONS] = {0};
    CL(clGetDeviceInfo)(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    probe_send("items", "%zux%zux%zu", items[0], items[1], items[2]);
}
