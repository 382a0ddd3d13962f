/*
 * The hooks: the C functions that the stubs of CUDA, HIP and NVRTC jump to.
 *
 * The shim is built without these APIs' headers. A function whose arguments it reads has a row in
 * functions.def, which names a signature. Each signature gets a hook with exactly its parameters,
 * which keeps them in a struct. From there they go to the handler, and to the library through a
 * pointer of the same type.
 *
 * The other thousand functions change between releases, and only their status matters. They share
 * the forwarder, which passes on every register and stack word that an argument could be in, and
 * reads none. Each returns a status, and fits in struct any_arguments.
 */
#include "cuda/api/hooks.h"

#include "cuda/api/entry.h"
#include "cuda/api/handlers.h"
#include "intercept/any_arguments.h"

static void *hook_of_row(int row);

#define AS_MEMBER(type, name) type name;
#define AS_INITIALISER(type, name) .name = name,
#define AS_LOCAL(type, name) __attribute__((unused)) type name = given->name;
#define AS_PASSED(type, name) , given->name

#define SIGNATURE(signature, handling, ...)                                                  \
    struct signature##_arguments {                                                           \
        FOR_PARAMETERS(AS_MEMBER, ##__VA_ARGS__)                                             \
    };                                                                                       \
    static int pass_on_##signature(void *real, const void *kept)                             \
    {                                                                                        \
        __attribute__((unused)) const struct signature##_arguments *given = kept;            \
        return ((signature##_signature *)real)(                                              \
            WITHOUT_FIRST(_ FOR_PARAMETERS(AS_PASSED, ##__VA_ARGS__)));                      \
    }                                                                                        \
    static int handle_##signature(struct cuda_call *call, const void *kept)                  \
    {                                                                                        \
        __attribute__((unused)) const struct signature##_arguments *given = kept;            \
        FOR_PARAMETERS(AS_LOCAL, ##__VA_ARGS__)                                              \
        return handling;                                                                     \
    }                                                                                        \
    int cuda_hook_##signature(double ticket FOR_PARAMETERS(AS_TYPED, ##__VA_ARGS__));        \
    int cuda_hook_##signature(double ticket FOR_PARAMETERS(AS_TYPED, ##__VA_ARGS__))         \
    {                                                                                        \
        return cuda_enter(                                                                   \
            ticket, __builtin_return_address(0),                                             \
            &(struct hook){pass_on_##signature, handle_##signature},                         \
            &(struct signature##_arguments){FOR_PARAMETERS(AS_INITIALISER, ##__VA_ARGS__)}); \
    }
#include "cuda/driver/signatures.def"
#undef SIGNATURE

static int pass_on_anything(void *real, const void *kept)
{
    return invoke(real, kept);
}

static int handle_anything(struct cuda_call *call, const void *kept)
{
    (void)kept;
    return cuda_proceed(call);
}

int cuda_forward(double ticket, ANY_PARAMETERS);

/* It reads more words than its caller passed, which lie harmlessly in that caller's frame. */
UNSANITIZED int cuda_forward(double ticket, ANY_PARAMETERS)
{
    return cuda_enter(ticket, __builtin_return_address(0),
                      &(struct hook){pass_on_anything, handle_anything}, &ANY_ARGUMENTS);
}

static void *hook_of_row(int row)
{
    static void *const hooks[CUDA_FUNCTION_COUNT] = {
#define HOOK(name, since, signature, kind) cuda_hook_##signature,
#include "cuda/driver/functions.def"
#undef HOOK
    };
    return row == NO_ROW ? (void *)cuda_forward : hooks[row];
}

/* No string functions: a sanitizer calls dlsym() before its own are ready. */
UNSANITIZED bool cuda_claims(const char *name)
{
    static const char prefixes[][8] = {"cu", "hip", "__cuda", "__hip", "nvrtc"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t same = 0;
        while (prefixes[i][same] && prefixes[i][same] == name[same])
            same++;
        if (!prefixes[i][same] && ((name[same] >= 'A' && name[same] <= 'Z') ||
                                   (name[same] == 'd' && name[same + 1] == 'a')))
            return true;
    }
    return false;
}

void *cuda_wrap_symbol(const char *name, void *real)
{
    struct binding model = binding_to(real);
    cuda_describe(&model, name);
    return cuda_wrap(&model, name, hook_of_row(model.row));
}
