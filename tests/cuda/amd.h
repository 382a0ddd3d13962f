// All of HIP's interface.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

// The next header uses this, which only HIP's own compiler declares.
template <size_t, typename... Types> void pArgs(Types &&...);
#include <hip/hip_ext.h>
