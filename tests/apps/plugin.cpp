// A C++ plugin that leaks from an inlined method, and releases from a static destructor.
#include "formats/opencl_types.h"

namespace vision
{

struct Frame {
    __attribute__((always_inline)) Frame(cl_context context, size_t size)
    {
        memory = clCreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, nullptr); // at: inlined
    }
    cl_mem memory;
};

struct Cache {
    ~Cache()
    {
        clReleaseMemObject(memory);
    }
    cl_mem memory = nullptr;
};

__attribute__((noinline)) static bool detect(cl_context context, int size)
{
    static Cache cache;
    cache.memory = clCreateBuffer(context, CL_MEM_READ_WRITE, 1, nullptr, nullptr);
    return Frame(context, size).memory != nullptr; // at: detect
}

} // namespace vision

extern "C" int plugin_run(cl_context context, int size)
{
    return vision::detect(context, size) ? 0 : 1; // at: entry
}
