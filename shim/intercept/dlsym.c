/* Programs that open a GPU library themselves get our entry points from dlsym(). */
#include "intercept/dlsym.h"

#include "intercept/call.h"
#include "intercept/libraries.h"
#include "runtime/modules.h"

#include <dlfcn.h>

typedef void *dlsym_function(void *handle, const char *name);

/*
 * RTLD_NEXT and RTLD_DEFAULT are relative to dlsym()'s return address, so dlsym() itself must jump
 * rather than call. It asks dlsym_target() where to. C cannot promise a tail call.
 */
#if defined(__x86_64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.2.5"
#define TRAMPOLINE                                                \
    ".cfi_startproc\n endbr64\n"                                  \
    "sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n"                 \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov 24(%rsp), %rdx\n" \
    "call dlsym_target\n"                                         \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n"                      \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n"                \
    "jmp *%rax\n .cfi_endproc\n"
#elif defined(__aarch64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.17"
#define TRAMPOLINE                                                           \
    ".cfi_startproc\n hint #34\n"                                            \
    "stp x29, x30, [sp, #-32]!\n"                                            \
    ".cfi_def_cfa_offset 32\n .cfi_offset x29, -32\n .cfi_offset x30, -24\n" \
    "stp x0, x1, [sp, #16]\n mov x2, x30\n"                                  \
    "bl dlsym_target\n"                                                      \
    "mov x16, x0\n ldp x0, x1, [sp, #16]\n ldp x29, x30, [sp], #32\n"        \
    ".cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n"          \
    "br x16\n .cfi_endproc\n"
#elif defined(__arm__)
#define FIRST_DLSYM_VERSION "GLIBC_2.4"
#define TRAMPOLINE                         \
    "push {r0, r1, r4, lr}\n mov r2, lr\n" \
    "bl dlsym_target\n"                    \
    "mov ip, r0\n pop {r0, r1, r4, lr}\n"  \
    "bx ip\n"
#else
#error "gpushim has a dlsym trampoline for x86-64, aarch64 and armhf only; add one here"
#endif

__asm__(".pushsection .text\n .p2align 4\n .globl dlsym\n .type dlsym, %function\n"
        "dlsym:\n" TRAMPOLINE ".size dlsym, . - dlsym\n .popsection");

UNSANITIZED static dlsym_function *libc_dlsym(void)
{
    static dlsym_function *_Atomic libc;
    if (!libc)
        libc = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", FIRST_DLSYM_VERSION);
    return libc;
}

/* Not through another library's hook, which would make "next" relative to itself. */
UNSANITIZED static void *find_after_shim(const char *name)
{
    /* The volatile forbids a tail call, which would do the same. */
    void *volatile found = libc_dlsym()(RTLD_NEXT, name);
    return found;
}

/* The C library's, or that of another preloaded library which hooks it too. */
UNSANITIZED static dlsym_function *next_dlsym(void)
{
    static dlsym_function *_Atomic next;
    if (!next)
        next = (dlsym_function *)find_after_shim("dlsym");
    return next;
}

static int next_dlclose(void *handle)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))find_after_shim("dlclose");
    return next(handle);
}

/* Before as well as after: other threads go on while the library is being unloaded. */
EXPORTED int dlclose(void *handle)
{
    modules_epoch++;
    int result = next_dlclose(handle);
    modules_epoch++;
    return result;
}

/* A plugin loaded with RTLD_LOCAL also sees the libraries that it was linked with. */
static void *find_in_dependencies(const char *name, uintptr_t caller)
{
    struct module module;
    if (!module_at(caller, &module) || module.position <= module_self()->position)
        return NULL;
    void *handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *found = libc_dlsym()(handle, name);
    next_dlclose(handle);
    return found;
}

void *dlsym_without_shim(const char *name, uintptr_t caller)
{
    void *found = find_after_shim(name);
    if (!found)
        found = find_in_dependencies(name, caller);
    return found ? found : find_after_shim(name); /* which leaves the right dlerror() */
}

UNSANITIZED static const struct interceptor *interceptor_of(const char *name)
{
    const struct interceptor *interceptor = interceptors;
    while (interceptor->claims && !interceptor->claims(name))
        interceptor++;
    return interceptor->claims ? interceptor : NULL;
}

static void *look_up_gpu_function(void *handle, const char *name)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    void *found = next_dlsym()(handle, name);
    /* The default scope that we are given is our own, and lacks a plugin's dependencies. */
    if (module_holds(module_self(), (uintptr_t)found) || (!found && handle == RTLD_DEFAULT))
        found = dlsym_without_shim(name, handle == RTLD_DEFAULT ? caller : 0);
    if (!found || call_in_progress.library)
        return found;
    KEEP_ERRNO;
    return interceptor_of(name)->wrap(name, found);
}

static bool is_after_shim(uintptr_t address)
{
    struct module module;
    return module_at(address, &module) && module.position > module_self()->position;
}

__attribute__((used)) dlsym_function *dlsym_target(void *handle, const char *name,
                                                   uintptr_t caller);

UNSANITIZED dlsym_function *dlsym_target(void *handle, const char *name, uintptr_t caller)
{
    if (!name || !interceptor_of(name))
        return next_dlsym();
    /* An interposer further down the chain: the calls that it forwards have been seen. */
    if (handle == RTLD_NEXT && is_after_shim(caller))
        return next_dlsym();
    return look_up_gpu_function;
}
