/* The native method of Leak.java. It uses neither of its parameters, and so needs no jni.h. */
#include "apps/support.h"

void Java_Leak_allocate(void);

void Java_Leak_allocate(void)
{
    struct gpu gpu = gpu_open();
    REQUIRE(NEW_BUFFER(gpu, 64));
    gpu_close(gpu);
}
