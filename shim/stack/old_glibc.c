/* GCC's unwinder, as built for glibc 2.35 and later, calls a function that older ones lack. */
#include "runtime/modules.h"

#if !defined(__arm__)

struct found_object {
    unsigned long long flags;
    uintptr_t start;
    uintptr_t end;
    void *link_map;
    const void *eh_frame;
};

int find_object(void *address, struct found_object *found) __asm__("_dl_find_object");

int find_object(void *address, struct found_object *found)
{
    struct module module;
    if (!module_at((uintptr_t)address, &module))
        return -1;
    *found = (struct found_object){0, module.start, module.end, NULL,
                                   module_segment(&module, PT_GNU_EH_FRAME)};
    return 0;
}

#endif
