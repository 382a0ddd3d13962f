/*
 * The shim's dlsym(), dlopen() and dlclose(). A program that opens a GPU library itself gets our
 * stubs.
 *
 * RTLD_NEXT and RTLD_DEFAULT are relative to dlsym()'s return address, so a wrapper that called the
 * real one would change what other libraries find, and C cannot promise a tail call. So dlsym() is
 * a trampoline: it saves its arguments, asks dlsym_target() for a function, and jumps there.
 *
 * Invariants:
 * - For a name that no API claims, the next dlsym() gets the caller's own arguments and return
 *   address. Nothing on the way to it allocates, locks or needs a sanitizer to have started.
 * - For a GPU function, the program finds a stub exactly when it would have found the function, and
 *   dlerror() and errno are as they would have been. Only a rule makes a name appear.
 * - dlopen() is a trampoline too, since $ORIGIN, RUNPATH and the namespace are its caller's. Only
 *   the name that it is given may change, and only by a rule.
 */
#include "cuda/api/hooks.h"
#include "intercept/bindings.h"
#include "intercept/imports.h"
#include "intercept/linker.h"
#include "intercept/nesting.h"
#include "opencl/api/discovery.h"
#include "opencl/api/extensions.h"
#include "opencl/api/library_names.h"
#include "opencl/api/wrappers.h"
#include "opencl/driver/layers.h"
#include "opencl/emulate/emulate.h"
#include "runtime/host.h"
#include "runtime/modules.h"
#include "runtime/symbols.h"
#include "runtime/thread_state.h"

#include <dlfcn.h>

/* The families of APIs. This file knows them all, and so stands above the layers. */
static const struct interceptor {
    /* It is UNSANITIZED and calls no library: a sanitizer calls dlsym() before it has started. */
    bool (*claims)(const char *name);
    /* What to hand the program in place of `real`. */
    void *(*wrap)(const char *name, void *real);
} interceptors[] = {
    {opencl_claims, opencl_wrap_symbol},
    {cuda_claims, cuda_wrap_symbol},
    {0},
};

/* `target` gets the two arguments, the return address, and the place where the first is saved. */
#if defined(__x86_64__)
#define TRAMPOLINE(target)                                        \
    ".cfi_startproc\n endbr64\n"                                  \
    "sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n"                 \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov 24(%rsp), %rdx\n" \
    "mov %rsp, %rcx\n call " target "\n"                          \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n"                      \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n"                \
    "jmp *%rax\n .cfi_endproc\n"
#elif defined(__aarch64__)
#define TRAMPOLINE(target)                                                   \
    ".cfi_startproc\n hint #34\n"                                            \
    "stp x29, x30, [sp, #-32]!\n"                                            \
    ".cfi_def_cfa_offset 32\n .cfi_offset x29, -32\n .cfi_offset x30, -24\n" \
    "stp x0, x1, [sp, #16]\n mov x2, x30\n"                                  \
    "add x3, sp, #16\n bl " target "\n"                                      \
    "mov x16, x0\n ldp x0, x1, [sp, #16]\n ldp x29, x30, [sp], #32\n"        \
    ".cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n"          \
    "br x16\n .cfi_endproc\n"
#elif defined(__arm__)
#define TRAMPOLINE(target)                 \
    "push {r0, r1, r4, lr}\n mov r2, lr\n" \
    "mov r3, sp\n bl " target "\n"         \
    "mov ip, r0\n pop {r0, r1, r4, lr}\n"  \
    "bx ip\n"
#else
#error "gpushim has a dlsym trampoline for x86-64, aarch64 and armhf only; add one here"
#endif

#define DEFINE_TRAMPOLINE(name)                                                                    \
    __asm__(".pushsection .text\n .p2align 4\n .globl " name "\n .type " name ", %function\n" name \
            ":\n" TRAMPOLINE(name "_target") ".size " name ", . - " name "\n .popsection")

DEFINE_TRAMPOLINE("dlsym");
DEFINE_TRAMPOLINE("dlopen");

__attribute__((used)) dlopen_function *dlopen_target(const char *name, int mode, uintptr_t caller,
                                                     const char **saved_name);

UNSANITIZED dlopen_function *dlopen_target(const char *name, int mode, uintptr_t caller,
                                           const char **saved_name)
{
#ifdef RTLD_DEEPBIND /* musl has none */
    if (mode & RTLD_DEEPBIND)
        imports_note_deep_binding();
#endif
    if (name && !(mode & RTLD_NOLOAD) && library_name_is_opencl(name))
        *saved_name = library_name_to_open(name, caller);
    return linker_next_dlopen();
}

/* Before as well as after: other threads go on while the library is being unloaded. */
EXPORTED int dlclose(void *handle)
{
    modules_epoch++;
    int result = linker_next_dlclose(handle);
    modules_epoch++;
    layers_forget_unloaded();
    return result;
}

UNSANITIZED static const struct interceptor *interceptor_of(const char *name)
{
    const struct interceptor *interceptor = interceptors;
    while (interceptor->claims && !interceptor->claims(name))
        interceptor++;
    return interceptor->claims ? interceptor : NULL;
}

static void *find(void *handle, const char *name, uintptr_t caller)
{
    void *found = linker_next_dlsym()(handle, name);
    /* The default scope that we are given is our own. In glibc, a plugin's has its dependencies. */
    bool is_callers_scope = IS_GLIBC && handle == RTLD_DEFAULT;
    if (module_holds(module_self(), (uintptr_t)found) || (!found && is_callers_scope))
        found = linker_look_up(name, is_callers_scope ? caller : 0);
    return found;
}

/* A rule may offer a function that an OpenCL library lacks. */
static void *offer(void *handle, const char *name, uintptr_t caller)
{
    KEEP_ERRNO;
    /* A loader asks its drivers for functions too. */
    void *sibling = call_encloses(caller) ? NULL : find(handle, OPENCL_SIBLING, caller);
    void *offered = sibling ? opencl_offer_symbol(name, sibling) : NULL;
    find(handle, offered ? OPENCL_SIBLING : name, caller); /* which leaves the right dlerror() */
    return offered;
}

static void *look_up_gpu_function(void *handle, const char *name)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    SCOPED_NO_CANCEL;
    void *found = find(handle, name, caller);
    if (!found && emulate_may_offer(name))
        found = offer(handle, name, caller);
    /* An OpenCL loader finds its drivers this way. A CUDA runtime does too, but is to be seen. */
    bool is_inside_call = call_encloses(caller);
    bool is_opencls_own = is_inside_call && thread_state.api == API_OPENCL;
    if (!is_inside_call)
        discovery_note_lookup(name, found != NULL);
    if (!found || is_opencls_own)
        return found;
    KEEP_ERRNO;
    return interceptor_of(name)->wrap(name, found);
}

struct next_search {
    const char *name;
    size_t after;
};

static bool defines_before_shim(const struct module *module, void *context)
{
    const struct next_search *search = context;
    return module->position > search->after && module->position < module_self()->position &&
           module_symbol(module, search->name).address;
}

/*
 * Whether the shim is not what RTLD_NEXT means to code at `caller`. An interposer after it forwards
 * calls that have been seen. One before it may have another between them, which must have its turn.
 */
static bool next_is_another(const char *name, uintptr_t caller)
{
    struct module module;
    size_t shim = module_self()->position;
    return module_at(caller, &module) &&
           (module.position > shim ||
            modules_search(defines_before_shim, &(struct next_search){name, module.position}));
}

__attribute__((used)) dlsym_function *dlsym_target(void *handle, const char *name,
                                                   uintptr_t caller);

UNSANITIZED dlsym_function *dlsym_target(void *handle, const char *name, uintptr_t caller)
{
    imports_expect_new();
    if (!name || !interceptor_of(name))
        return linker_next_dlsym();
    if (handle == RTLD_NEXT && next_is_another(name, caller))
        return linker_next_dlsym();
    return look_up_gpu_function;
}
