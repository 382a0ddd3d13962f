#include "formats/cuda_codes.h"

#include "base/base.h"

#define PREFIX "cudaError"

/* Every code that 10.1 gave a new number. All the old numbers are below 100. */
static const struct {
    const char *name;
    int code;
} renumbered[] = {
    {"InvalidValue", 1},
    {"CudartUnloading", 4},
    {"ProfilerDisabled", 5},
    {"ProfilerNotInitialized", 6},
    {"ProfilerAlreadyStarted", 7},
    {"ProfilerAlreadyStopped", 8},
    {"MissingConfiguration", 52},
    {"PriorLaunchFailure", 53},
    {"InvalidDeviceFunction", 98},
    {"NoDevice", 100},
    {"InvalidDevice", 101},
    {"InvalidKernelImage", 200},
    {"MapBufferObjectFailed", 205},
    {"UnmapBufferObjectFailed", 206},
    {"NoKernelImageForDevice", 209},
    {"ECCUncorrectable", 214},
    {"UnsupportedLimit", 215},
    {"DeviceAlreadyInUse", 216},
    {"PeerAccessUnsupported", 217},
    {"InvalidPtx", 218},
    {"InvalidGraphicsContext", 219},
    {"NvlinkUncorrectable", 220},
    {"JitCompilerNotFound", 221},
    {"SharedObjectSymbolNotFound", 302},
    {"SharedObjectInitFailed", 303},
    {"OperatingSystem", 304},
    {"InvalidResourceHandle", 400},
    {"IllegalState", 401},
    {"NotReady", 600},
    {"IllegalAddress", 700},
    {"LaunchOutOfResources", 701},
    {"LaunchTimeout", 702},
    {"PeerAccessAlreadyEnabled", 704},
    {"PeerAccessNotEnabled", 705},
    {"SetOnActiveProcess", 708},
    {"Assert", 710},
    {"TooManyPeers", 711},
    {"HostMemoryAlreadyRegistered", 712},
    {"HostMemoryNotRegistered", 713},
    {"HardwareStackError", 714},
    {"IllegalInstruction", 715},
    {"MisalignedAddress", 716},
    {"InvalidAddressSpace", 717},
    {"InvalidPc", 718},
    {"LaunchFailure", 719},
    {"CooperativeLaunchTooLarge", 720},
    {"NotPermitted", 800},
    {"NotSupported", 801},
    {"SystemNotReady", 802},
    {"Unknown", 999},
};

int cuda_modern_code(int code, const char *name)
{
    if (code >= 100 || !name || !starts_with(name, PREFIX))
        return code;
    for (size_t i = 0; i < COUNT_OF(renumbered); i++) {
        if (strcmp(name + strlen(PREFIX), renumbered[i].name) == 0)
            return renumbered[i].code;
    }
    return code;
}

bool cuda_code_ends_process(int code)
{
    static const int codes[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (codes[i] == code)
            return true;
    }
    return false;
}
