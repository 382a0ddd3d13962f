#include "formats/cuda_codes.h"

#include "base/base.h"

/* Every code that 10.1 gave a new number. */
static const struct renumbered {
    const char *name;
    int old, today;
} renumbered[] = {
    {"cudaErrorMissingConfiguration", 1, 52},
    {"cudaErrorLaunchFailure", 4, 719},
    {"cudaErrorPriorLaunchFailure", 5, 53},
    {"cudaErrorLaunchTimeout", 6, 702},
    {"cudaErrorLaunchOutOfResources", 7, 701},
    {"cudaErrorInvalidDeviceFunction", 8, 98},
    {"cudaErrorInvalidDevice", 10, 101},
    {"cudaErrorInvalidValue", 11, 1},
    {"cudaErrorMapBufferObjectFailed", 14, 205},
    {"cudaErrorUnmapBufferObjectFailed", 15, 206},
    {"cudaErrorCudartUnloading", 29, 4},
    {"cudaErrorUnknown", 30, 999},
    {"cudaErrorInvalidResourceHandle", 33, 400},
    {"cudaErrorNotReady", 34, 600},
    {"cudaErrorSetOnActiveProcess", 36, 708},
    {"cudaErrorNoDevice", 38, 100},
    {"cudaErrorECCUncorrectable", 39, 214},
    {"cudaErrorSharedObjectSymbolNotFound", 40, 302},
    {"cudaErrorSharedObjectInitFailed", 41, 303},
    {"cudaErrorUnsupportedLimit", 42, 215},
    {"cudaErrorInvalidKernelImage", 47, 200},
    {"cudaErrorNoKernelImageForDevice", 48, 209},
    {"cudaErrorPeerAccessAlreadyEnabled", 50, 704},
    {"cudaErrorPeerAccessNotEnabled", 51, 705},
    {"cudaErrorDeviceAlreadyInUse", 54, 216},
    {"cudaErrorProfilerDisabled", 55, 5},
    {"cudaErrorProfilerNotInitialized", 56, 6},
    {"cudaErrorProfilerAlreadyStarted", 57, 7},
    {"cudaErrorProfilerAlreadyStopped", 58, 8},
    {"cudaErrorAssert", 59, 710},
    {"cudaErrorTooManyPeers", 60, 711},
    {"cudaErrorHostMemoryAlreadyRegistered", 61, 712},
    {"cudaErrorHostMemoryNotRegistered", 62, 713},
    {"cudaErrorOperatingSystem", 63, 304},
    {"cudaErrorPeerAccessUnsupported", 64, 217},
    {"cudaErrorNotPermitted", 70, 800},
    {"cudaErrorNotSupported", 71, 801},
    {"cudaErrorHardwareStackError", 72, 714},
    {"cudaErrorIllegalInstruction", 73, 715},
    {"cudaErrorMisalignedAddress", 74, 716},
    {"cudaErrorInvalidAddressSpace", 75, 717},
    {"cudaErrorInvalidPc", 76, 718},
    {"cudaErrorIllegalAddress", 77, 700},
    {"cudaErrorInvalidPtx", 78, 218},
    {"cudaErrorInvalidGraphicsContext", 79, 219},
    {"cudaErrorNvlinkUncorrectable", 80, 220},
    {"cudaErrorJitCompilerNotFound", 81, 221},
    {"cudaErrorCooperativeLaunchTooLarge", 82, 720},
    {"cudaErrorSystemNotReady", 83, 802},
    {"cudaErrorIllegalState", 84, 401},
};

static const struct renumbered *row_of_old(int code)
{
    for (size_t i = 0; i < COUNT_OF(renumbered); i++) {
        if (renumbered[i].old == code)
            return &renumbered[i];
    }
    return NULL;
}

const char *cuda_old_name(int code)
{
    const struct renumbered *row = row_of_old(code);
    return row ? row->name : NULL;
}

int cuda_modern_code(int code, const char *name)
{
    const struct renumbered *row = row_of_old(code);
    return row && name && strcmp(name, row->name) == 0 ? row->today : code;
}

bool cuda_code_ends_process(const char *call, int code)
{
    static const int codes[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    /* An EGL stream reports that no frame came as a launch's timeout. HIP's 911 is a bad format. */
    if (starts_with(call, "hip") ? code == 911 : code == 702 && strstr(call, "EGLStream"))
        return false;
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (codes[i] == code)
            return true;
    }
    return false;
}
