#include "clc/builtins.h"

#include "clc/tokens.h"

static const char ids[] = " get_local_id get_local_size get_group_id get_num_groups "
                          "get_local_linear_id get_enqueued_local_size ";

static const char cooperation[] = " barrier local __local to_local mem_fence read_mem_fence "
                                  "write_mem_fence atomic_work_item_fence wait_group_events ";

static const char keywords[] =
    " if else for while do switch case default break continue return goto sizeof vec_step "
    "typedef struct union enum const volatile restrict static inline signed unsigned void kernel "
    "global constant private generic read_only write_only read_write __kernel __global __constant "
    "__private __generic __read_only __write_only __read_write __inline __inline__ __restrict "
    "__restrict__ __const __attribute__ _Pragma __LINE__ __func__ __OPENCL_VERSION__ "
    "__OPENCL_C_VERSION__ bool size_t ptrdiff_t intptr_t uintptr_t sampler_t image1d_t image2d_t "
    "image3d_t image1d_array_t image1d_buffer_t image2d_array_t ";

static const char scalars[] = " char uchar short ushort int uint long ulong half float double ";

static const char functions[] =
    " get_work_dim get_global_size get_global_id get_global_offset get_global_linear_id "
    "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos "
    "cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot "
    "ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter "
    "pow "
    "pown powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi "
    "tgamma trunc abs abs_diff add_sat hadd rhadd clamp clz ctz mad_hi mad_sat max min mul_hi "
    "rotate sub_sat upsample popcount mad24 mul24 degrees mix radians step smoothstep sign cross "
    "dot distance length normalize fast_distance fast_length fast_normalize isequal isnotequal "
    "isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan isnormal "
    "isordered isunordered signbit any all bitselect select shuffle shuffle2 prefetch printf ";

static const char *const function_families[] = {
    "convert_", "as_",   "vload",      "vstore",     "native_",     "half_",
    "atomic_",  "atom_", "get_image_", "read_image", "write_image",
};

static const char attributes[] =
    " __aligned__ __packed__ __always_inline__ max_constant_size aligned packed always_inline "
    "noinline unused const pure endian nosvm vec_type_hint "
    "work_group_size_hint reqd_work_group_size opencl_unroll_hint ext_vector_type ";

enum awareness builtin_awareness(const char *word)
{
    if (word_is_among(word, ids))
        return AWARE_OF_IDS;
    if (word_is_among(word, cooperation) || starts_with(word, "work_group_") ||
        starts_with(word, "async_work_group_") || starts_with(word, "memory_scope_work_group") ||
        strstr(word, "sub_group"))
        return AWARE_OF_PEERS;
    /* These reach past the language, to the compiler's own names or the machine's. */
    bool is_reserved = starts_with(word, "__") && !word_is_among(word, keywords);
    return is_reserved || word_is_among(word, " asm extern pipe ") ? AWARENESS_UNKNOWN
                                                                   : AWARE_OF_NOTHING;
}

bool builtin_is_vocabulary(const char *word)
{
    char scalar[8] = "";
    size_t letters = strcspn(word, "0123456789");
    if (letters < sizeof scalar &&
        (!word[letters] || word_is_among(word + letters, " 2 3 4 8 16 ")))
        memcpy(scalar, word, letters);
    return word_is_among(word, keywords) || word_is_among(scalar, scalars);
}

bool builtin_is_harmless_function(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(function_families); i++) {
        if (starts_with(word, function_families[i]))
            return true;
    }
    return word_is_among(word, functions);
}

bool builtin_is_harmless_attribute(const char *word)
{
    return word_is_among(word, attributes);
}
