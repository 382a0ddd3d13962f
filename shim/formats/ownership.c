#include "formats/ownership.h"

#include "base/base.h"

#include <fnmatch.h>

/* The first pattern that matches applies. One with no slash is for the last part of the path. */
static const struct {
    enum ownership owner;
    const char *patterns[16];
} rows[] = {
    /* Python's names for what was typed in. Its other names in brackets are of generated code. */
    {OWNED_BY_USER, {"<string>", "<stdin>", "<console>", "<*python-input*"}},
    {OWNED_BY_RUNTIME,
     {"<*", "<*/*", "python", "python[23]", "python[23].[0-9]*", "libpython*", "_ctypes.*",
      "_cffi_backend*", "libffi[.-]*", "*/ctypes/*", "*/cffi/*"}},
    {OWNED_BY_RUNTIME,
     {"libc.so*", "ld-linux*", "libstdc++*", "*/include/c++/*", "/rustc/*", "_cgo_*", "cgo-*",
      "mono", "mono-sgen", "libmono*", "libjvm.*"}},
    {OWNED_BY_RUNTIME,
     {"libOpenCL[.-]*", "libopencv_*", "opencl.hpp", "cl.hpp", "cl2.hpp", "*/boost/compute/*",
      "*/pyopencl/*", "*/pytools/*", "*/pycuda/*", "*/cv2/*", "*/cupy/*", "*/numba/*",
      "*/tinygrad/*"}},
    {OWNED_BY_PACKAGE, {"*-packages/*", "*/.cargo/*", "*/pkg/mod/*", "*/node_modules/*"}},
    {OWNED_BY_RUNTIME, {"*/lib/python*", "*/lib64/python*"}},
    {OWNED_BY_PACKAGE,
     {"/lib/*", "/lib64/*", "/usr/lib*", "/usr/local/lib*", "/usr/include/*",
      "/usr/local/include/*", "/usr/local/cuda*", "/opt/rocm*"}},
};

enum ownership ownership_of(const char *path)
{
    for (size_t i = 0; path && i < COUNT_OF(rows); i++) {
        for (const char *const *pattern = rows[i].patterns; *pattern; pattern++) {
            if (fnmatch(*pattern, strchr(*pattern, '/') ? path : base_name(path), 0) == 0)
                return rows[i].owner;
        }
    }
    return OWNED_BY_USER;
}

enum ownership ownership_of_script(const char *path)
{
    bool is_launcher = path && strstr(path, "/bin/") && !strchr(base_name(path), '.');
    return is_launcher ? OWNED_BY_PACKAGE : ownership_of(path);
}
