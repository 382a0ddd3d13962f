/* The OpenCL functions that a linked program finds in the shim. See intercept/stubs.h. */
#include "intercept/stub.inc"

#define EXPORT_CORE(name) export name, name##_wrapper
#define EXPORT_EXTENSION(name)
#define API(name, linkage, ...) EXPORT_##linkage(name)
#include "opencl/driver/api.def"
