#include "clc/builtins.h"

#include "clc/tokens.h"

#include <stdio.h>

/* A word that stands here in full belongs to that row, whatever family it is also in. */
static const char *const table[] = {
    [BUILTIN_NONE] = " ",
    [BUILTIN_KEYWORD] =
        " if else for while do switch case default break continue return goto sizeof vec_step "
        "typedef struct union enum static inline kernel __kernel __inline __inline__ "
        "__attribute__ __alignof__ _Alignof ",
    [BUILTIN_QUALIFIER] =
        " const volatile restrict global constant private generic read_only write_only read_write "
        "__global __constant __private __generic __read_only __write_only __read_write __const "
        "__restrict __restrict__ ",
    [BUILTIN_TYPE] =
        " char uchar short ushort int uint long ulong half float double signed unsigned void bool "
        "size_t ptrdiff_t intptr_t uintptr_t sampler_t image1d_t image2d_t image3d_t "
        "image1d_array_t image1d_buffer_t image2d_array_t image2d_depth_t image2d_array_depth_t ",
    [BUILTIN_MACRO] =
        " __func__ __FUNCTION__ __OPENCL_VERSION__ __OPENCL_C_VERSION__ "
        "__ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ "
        "true false NULL INFINITY NAN MAXFLOAT HUGE_VAL HUGE_VALF FP_ILOGB0 FP_ILOGBNAN "
        "FP_FAST_FMA FP_FAST_FMAF "
        "CHAR_BIT CHAR_MIN CHAR_MAX SCHAR_MIN SCHAR_MAX UCHAR_MAX SHRT_MIN SHRT_MAX USHRT_MAX "
        "INT_MIN INT_MAX "
        "UINT_MAX LONG_MIN LONG_MAX ULONG_MAX HALF_MIN* HALF_MAX* HALF_DIG HALF_MANT_DIG "
        "HALF_RADIX HALF_EPSILON "
        "FLT_* DBL_* CLK_* M_E M_E_* M_PI* M_LOG* M_LN* M_SQRT* M_1_PI* M_2_PI* M_2_SQRTPI* ",
    [BUILTIN_FUNCTION] =
        " get_work_dim get_global_offset acos acosh acospi asin asinh asinpi atan atan2 atanh "
        "atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim "
        "floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10 "
        "log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo rint rootn "
        "round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc abs abs_diff add_sat "
        "hadd rhadd clamp clz ctz mad_hi mad_sat max min mul_hi rotate sub_sat upsample popcount "
        "mad24 mul24 degrees mix radians step smoothstep sign cross dot distance length normalize "
        "fast_distance fast_length fast_normalize isequal isnotequal isgreater isgreaterequal "
        "isless islessequal islessgreater isfinite isinf isnan isnormal isordered isunordered "
        "signbit any all bitselect select shuffle shuffle2 prefetch printf convert_* as_* vload* "
        "vstore* native_* half_* atomic_* atom_* get_image_* read_image* write_image* "
        /* Extensions */
        "__builtin_assume __builtin_expect dot_acc_sat dot_4x8packed_* dot_acc_sat_4x8packed_* "
        "bitfield_insert bit_reverse "
        "bitfield_extract_signed bitfield_extract_unsigned arm_dot arm_dot_acc arm_dot_acc_sat "
        "amd_pack amd_unpack0 amd_unpack1 amd_unpack2 amd_unpack3 amd_bitalign amd_bytealign "
        "amd_lerp amd_sad amd_sad4 amd_sadhi amd_sadw amd_sadd amd_msad amd_qsad amd_mqsad amd_bfe "
        "amd_bfm amd_median3 amd_min3 amd_max3 ",
    [BUILTIN_GLOBAL_ID] = " get_global_id get_global_size get_global_linear_id ",
    [BUILTIN_LOCAL_ID] =
        " get_local_id get_local_size get_local_linear_id get_enqueued_local_size ",
    [BUILTIN_GROUP_ID] = " get_group_id get_num_groups ",
    [BUILTIN_LOCAL] = " local __local ",
    [BUILTIN_GROUP_SCOPE] = " memory_scope_work_group memory_scope_sub_group ",
    [BUILTIN_FENCE] = " mem_fence read_mem_fence write_mem_fence atomic_work_item_fence ",
    [BUILTIN_BARRIER] = " barrier work_group_barrier ",
    [BUILTIN_COPY] = " async_work_group_copy async_work_group_strided_copy ",
    [BUILTIN_COPY_WAIT] = " wait_group_events ",
    [BUILTIN_COLLECTIVE] =
        " to_local work_group_* async_work_group_* sub_group_* "
        "get_sub_group_* get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups "
        "intel_sub_group_* qcom_sub_group_* ",
    [BUILTIN_RESERVED] = " asm extern pipe typeof __* ",
    [BUILTIN_ATTRIBUTE] =
        " aligned packed always_inline noinline unused used const pure convergent overloadable "
        "warn_unused_result fallthrough endian nosvm max_constant_size vec_type_hint "
        "work_group_size_hint reqd_work_group_size opencl_unroll_hint ext_vector_type ",
};

_Static_assert(COUNT_OF(table) == BUILTIN_COUNT, "each kind of built-in has a row");

static bool is_in_a_family(const char *word, const char *row)
{
    for (const char *star = row; (star = strchr(star + 1, '*'));) {
        const char *stem = star;
        while (stem[-1] != ' ')
            stem--;
        if (strncmp(word, stem, (size_t)(star - stem)) == 0)
            return true;
    }
    return false;
}

static bool is_vector_type(const char *word)
{
    char scalar[sizeof "double"] = "";
    size_t letters = strcspn(word, "0123456789");
    if (letters >= sizeof scalar || !word_is_among(word + letters, " 2 3 4 8 16 "))
        return false;
    return word_is_among(memcpy(scalar, word, letters), table[BUILTIN_TYPE]);
}

enum builtin builtin_of(const char *word)
{
    for (enum builtin kind = 0; kind < BUILTIN_ATTRIBUTE; kind++) {
        if (word_is_among(word, table[kind]))
            return kind;
    }
    for (enum builtin kind = 0; kind < BUILTIN_ATTRIBUTE; kind++) {
        if (is_in_a_family(word, table[kind]))
            return kind;
    }
    return is_vector_type(word) ? BUILTIN_TYPE : BUILTIN_NONE;
}

const char *builtin_words(enum builtin kind)
{
    return table[kind];
}

bool builtin_is_vocabulary(const char *word)
{
    enum builtin kind = builtin_of(word);
    return kind == BUILTIN_KEYWORD || kind == BUILTIN_QUALIFIER || kind == BUILTIN_TYPE ||
           kind == BUILTIN_LOCAL;
}

/* Any attribute may also be written as __name__. */
bool builtin_is_harmless_attribute(const char *word)
{
    char name[32];
    size_t length = strlen(word);
    if (length > 4 && starts_with(word, "__") && starts_with(word + length - 2, "__")) {
        snprintf(name, sizeof name, "%.*s", (int)length - 4, word + 2);
        word = name;
    }
    return word_is_among(word, table[BUILTIN_ATTRIBUTE]);
}
