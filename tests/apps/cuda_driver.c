/* Uses the fake CUDA driver, which it is linked with. */
#include "apps/support.h"
#include "drivers/fake_cuda.h"

#include <dlfcn.h>

static void *made;

DEFINE(contexts)
{
    void *own;
    void *primary;
    void *pool;
    CHECK(cuCtxCreate_v2(&own, 0, 0));
    CHECK(cuMemAlloc_v2(&made, 1));
    CHECK(cuModuleLoadData(&made, ""));
    CHECK(cuMemPoolCreate(&pool, NULL));                  /* at: pool */
    CHECK(cuMemAllocFromPoolAsync(&made, 2, pool, NULL)); /* at: pooled */
    CHECK(cuCtxDestroy_v2(own));

    for (int i = 0; i < 2; i++)
        CHECK(cuDevicePrimaryCtxRetain(&primary, 0));
    CHECK(cuCtxSetCurrent(primary));
    CHECK(cuMemAlloc_v2(&made, 4));     /* at: primary */
    CHECK(cuModuleLoadData(&made, "")); /* at: module */
    for (long i = 0; i < number; i++)
        CHECK(cuDevicePrimaryCtxRelease(0));
}

/* Maps three pieces, releasing each handle at once, and unmaps `number` of them in one call. */
DEFINE(virtual_memory)
{
    const int properties[8] = {1, 0, 1, 0};
    char *range;
    CHECK(cuMemAddressReserve((void **)&range, 3000, 0, NULL, 0)); /* at: reservation */
    for (int i = 0; i < 3; i++) {
        uint64_t handle;
        CHECK(cuMemCreate(&handle, 1000, properties, 0)); /* at: physical */
        CHECK(cuMemMap(range + 1000 * i, 1000, 0, handle, 0));
        CHECK(cuMemRelease(handle));
    }
    CHECK(cuMemUnmap(range, 1000 * (size_t)number));
    if (number == 3)
        CHECK(cuMemAddressFree(range, 3000));
}

static const char *owner_of(void *function)
{
    Dl_info where = {0};
    return dladdr(function, &where) ? base_name(where.dli_fname) : "null";
}

static void *by_version(const char *name, int version, uint64_t flags)
{
    void *function;
    int found;
    CHECK(cuGetProcAddress_v2(name, &function, version, flags, &found));
    printf("%s %d %s\n", name, version, owner_of(function));
    return function;
}

DEFINE(lookups)
{
    unsigned narrow = 0;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(((__typeof__(&cuMemAlloc))by_version("cuMemAlloc", 2000, 0))(&narrow, 1));
    CHECK(((__typeof__(&cuMemAlloc_v2))by_version("cuMemAlloc", 3020, 0))(&made, 2));
    CHECK(((__typeof__(&cuMemAlloc_v2))by_version("cuMemAlloc", 50000, 0))(&made, 4));
    CHECK(((__typeof__(&cuMemAlloc_v3))by_version("cuMemAlloc", 99000, 0))(8, &made));
    REQUIRE(!by_version("cuNoSuchThing", 12000, 0) && !dlsym(driver, "cuMemAllocHost_v2") &&
            narrow == 1);
    CHECK(((__typeof__(&cuMemAlloc))dlsym(driver, "cuMemAlloc"))(&narrow, 16));
    CHECK(((__typeof__(&cuMemAlloc_v2))dlsym(driver, "cuMemAlloc_v2"))(&made, 32));

    __typeof__(&cuGetProcAddress) first_form = by_version("cuGetProcAddress", 11030, 0);
    __typeof__(&cuMemAlloc_v2) allocate;
    REQUIRE(first_form("cuNoSuchThing", (void **)&allocate, 11030, 0) == GPU_NOT_FOUND);
    CHECK(first_form("cuMemAlloc", (void **)&allocate, 11030, 0));
    CHECK(allocate(&made, 64));

    /* Stream 0 is the thread's own in one form, so only there is it being captured. */
    CHECK(
        ((__typeof__(&cuMemAllocAsync))by_version("cuMemAllocAsync", 12000, 0))(&made, 128, NULL));
    CHECK(cuStreamBeginCapture_v2((void *)STREAM_PER_THREAD, 0));
    CHECK(((__typeof__(&cuMemAllocAsync))by_version("cuMemAllocAsync", 12000, LOOKUP_PER_THREAD))(
        &made, 256, NULL));
    CHECK(cuStreamEndCapture((void *)STREAM_PER_THREAD, NULL));
}

DEFINE(loads_ptx)
{
    REQUIRE(cuModuleLoadData(&made, ".version 8.0\n.target sm_90a\n") != GPU_SUCCESS);
}

static void tidy_up(void)
{
    char last;
    REQUIRE(cuMemcpyDtoH_v2(&last, made, 1) == GPU_UNLOADING);
    REQUIRE(cuMemFree_v2(made) == GPU_UNLOADING);
    REQUIRE(cuDevicePrimaryCtxRelease(0) == GPU_UNLOADING);
}

/* What a real runtime does before its first context, and after the driver's end. */
DEFINE(outlives_the_driver)
{
    int device;
    REQUIRE(cuCtxGetDevice(&device) == GPU_NO_CONTEXT);
    atexit(tidy_up);
    CHECK(cuMemAlloc_v2(&made, 1));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(contexts), SCENARIO(virtual_memory),
                                                SCENARIO(lookups), SCENARIO(loads_ptx),
                                                SCENARIO(outlives_the_driver)};
    REQUIRE(count > 1);
    find_scenario(scenarios, COUNT_OF(scenarios), arguments[1])
        ->run((struct gpu){0}, count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    return 0;
}
