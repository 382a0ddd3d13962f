#include "opencl/driver/identity.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/modules.h"

#include <unistd.h>

enum {
    /* The position of clBuildProgram() in the dispatch table that cl_khr_icd defines. */
    ICD_BUILD_PROGRAM = 30
};

static const cl_platform_info platform_queries[] = {CL_PLATFORM_NAME, CL_PLATFORM_VENDOR,
                                                    CL_PLATFORM_VERSION, CL_PLATFORM_EXTENSIONS};
static const cl_device_info device_queries[] = {
    CL_DEVICE_NAME,    CL_DEVICE_VENDOR,           CL_DRIVER_VERSION,
    CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_EXTENSIONS};

/* The beginnings of the names of variables that add options to a build, or change its target. */
static const char *const compiler_variables[] = {
    "POCL_EXTRA_BUILD_FLAGS=",
    "POCL_KERNELLIB_NAME=",
    "POCL_LLVM_CPU_NAME=",
    "POCL_WORK_GROUP_",
    "OCLGRIND_BUILD_OPTIONS=",
    "CLOVER_EXTRA_",
    "RUSTICL_FEATURES=",
    "AMD_OCL_",
    "CL_CONFIG_",
    "IGC_",
    "VC_OPTION=",
};

/* clGetPlatformInfo() and clGetDeviceInfo() differ only in the type of their handle. */
typedef cl_int info_function(void *handle, cl_uint name, size_t size, void *value, size_t *needed);

static void add_answer(info_function *ask, void *handle, cl_uint name, struct text *text)
{
    SCOPED_TEXT(answer);
    size_t size = 0;
    ask(handle, name, 0, NULL, &size);
    if (text_extend(&answer, size))
        ask(handle, name, size, answer.data, NULL);
    text_printf(text, "%s\n", text_string(&answer));
    text->failed |= answer.failed;
}

/* The build id tells what is running, and the file's size and time serve where there is none. */
static void describe_module_at(const void *address, struct text *text)
{
    struct module module;
    if (!module_at((uintptr_t)address, &module))
        return;
    uint8_t id[64];
    size_t id_size = module_build_id(&module, id, sizeof id);
    for (size_t i = 0; i < id_size; i++)
        text_printf(text, "%02x", id[i]);
    SCOPED_TEXT(path);
    struct stat status;
    if (module.path[0] == '/')
        text_add(&path, module.path);
    else
        file_mapped_at(&path, module.start);
    if (stat(text_string(&path), &status) == 0)
        text_printf(text, " %lld %lld.%09ld", (long long)status.st_size,
                    (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    text_add(text, "\n");
}

static bool is_compiler_variable(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(compiler_variables); i++) {
        if (starts_with(variable, compiler_variables[i]))
            return true;
    }
    return false;
}

static void describe_environment(struct text *text)
{
    for (char **variable = environ; variable && *variable; variable++) {
        if (is_compiler_variable(*variable))
            text_printf(text, "%s\n", *variable);
    }
}

static bool has_option_for_the_preprocessor(const char *options)
{
    for (const char *dash = options; (dash = strchr(dash + 1, '-'));) {
        if (strchr("= \t\"'", dash[-1]) && dash[1] && strchr("DUIi", dash[1]))
            return true;
    }
    return false;
}

const char *driver_variable_that_edits_source(void)
{
    for (char **variable = environ; variable && *variable; variable++) {
        if (is_compiler_variable(*variable) && has_option_for_the_preprocessor(*variable))
            return *variable;
    }
    return NULL;
}

static void describe_device(struct cl_call *call, cl_device_id device, struct text *text)
{
    for (size_t i = 0; i < COUNT_OF(device_queries); i++)
        add_answer((info_function *)DRIVER(call, clGetDeviceInfo), device, device_queries[i], text);
}

uint64_t driver_hash_compiler(struct cl_call *call, cl_device_id device)
{
    SCOPED_TEXT(description);
    describe_device(call, device, &description);
    uint64_t hash = hash_string(0, text_string(&description));
    /* A sum, since shells pass on the same variables in different orders. */
    for (char **variable = environ; variable && *variable; variable++)
        hash += is_compiler_variable(*variable) ? hash_string(0, *variable) : 0;
    return hash;
}

void driver_describe(struct cl_call *call, cl_device_id device, struct text *description)
{
    cl_platform_id platform = NULL;
    DRIVER(call, clGetDeviceInfo)
    (device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    size_t start = description->length;
    for (size_t i = 0; platform && i < COUNT_OF(platform_queries); i++)
        add_answer((info_function *)DRIVER(call, clGetPlatformInfo), platform, platform_queries[i],
                   description);
    bool is_icd = strstr(text_string(description) + start, "cl_khr_icd") != NULL;
    describe_device(call, device, description);

    /* The library that we call may be only a loader. The vendor's is behind the dispatch table. */
    describe_module_at((const void *)DRIVER(call, clBuildProgram), description);
    void *const *dispatch = platform && is_icd ? *(void *const *const *)platform : NULL;
    if (dispatch) {
        describe_module_at(dispatch, description);
        describe_module_at(dispatch[ICD_BUILD_PROGRAM], description);
    }
    describe_environment(description);
    text_printf(description, "%zu\n", sizeof(void *));
}
