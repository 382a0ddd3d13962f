/* What devices' compilers know and clang may not. It is only read for its types, and never run. */
#ifndef __OPENCL_VERSION__
#define __OPENCL_VERSION__ 120
#endif
#ifndef __FAST_RELAXED_MATH__
#define __FAST_RELAXED_MATH__ 1
#endif

/* clang-format off */
#define GPUSHIM_BUILT_IN __attribute__((overloadable))

#define GPUSHIM_FOR_WIDTHS(each) each() each(2) each(3) each(4) each(8) each(16)

#define GPUSHIM_BITS(any, with_sign, without_sign)                            \
    GPUSHIM_BUILT_IN any bitfield_insert(any, any, uint, uint);               \
    GPUSHIM_BUILT_IN with_sign bitfield_extract_signed(any, uint, uint);      \
    GPUSHIM_BUILT_IN without_sign bitfield_extract_unsigned(any, uint, uint); \
    GPUSHIM_BUILT_IN any bit_reverse(any);
#define GPUSHIM_BOTH_SIGNS(type) \
    GPUSHIM_BITS(type, type, u##type) GPUSHIM_BITS(u##type, type, u##type)
#define GPUSHIM_INTEGERS(width)   \
    GPUSHIM_BOTH_SIGNS(char##width) \
    GPUSHIM_BOTH_SIGNS(short##width) GPUSHIM_BOTH_SIGNS(int##width) GPUSHIM_BOTH_SIGNS(long##width)

GPUSHIM_FOR_WIDTHS(GPUSHIM_INTEGERS)

#define GPUSHIM_THREE(name, type) GPUSHIM_BUILT_IN type name(type, type, type);
#define GPUSHIM_OF_THREE(type) GPUSHIM_THREE(amd_min3, type) GPUSHIM_THREE(amd_median3, type) GPUSHIM_THREE(amd_max3, type)
#define GPUSHIM_MEDIA(width) \
    GPUSHIM_OF_THREE(int##width) GPUSHIM_OF_THREE(uint##width) GPUSHIM_OF_THREE(float##width) \
    GPUSHIM_THREE(amd_bitalign, uint##width) GPUSHIM_THREE(amd_bytealign, uint##width) GPUSHIM_THREE(amd_lerp, uint##width) \
    GPUSHIM_THREE(amd_sad, uint##width) GPUSHIM_THREE(amd_sadhi, uint##width) GPUSHIM_THREE(amd_sadw, uint##width) \
    GPUSHIM_THREE(amd_sadd, uint##width) GPUSHIM_THREE(amd_msad, uint##width) GPUSHIM_THREE(amd_bfe, uint##width) \
    GPUSHIM_BUILT_IN int##width amd_bfe(int##width, uint##width, uint##width); \
    GPUSHIM_BUILT_IN uint##width amd_bfm(uint##width, uint##width); \
    GPUSHIM_BUILT_IN ulong##width amd_qsad(ulong##width, uint##width, ulong##width); \
    GPUSHIM_BUILT_IN ulong##width amd_mqsad(ulong##width, uint##width, ulong##width); \
    GPUSHIM_BUILT_IN float##width amd_unpack0(uint##width), amd_unpack1(uint##width), amd_unpack2(uint##width), amd_unpack3(uint##width);

GPUSHIM_FOR_WIDTHS(GPUSHIM_MEDIA)
GPUSHIM_BUILT_IN uint amd_pack(float4);
GPUSHIM_BUILT_IN uint amd_sad4(uint4, uint4, uint);

#define GPUSHIM_DOT(result, left, right, signs)                           \
    GPUSHIM_BUILT_IN result dot_acc_sat(left, right, result);             \
    GPUSHIM_BUILT_IN result dot_4x8packed_##signs##_##result(uint, uint); \
    GPUSHIM_BUILT_IN result dot_acc_sat_4x8packed_##signs##_##result(uint, uint, result);

GPUSHIM_DOT(uint, uchar4, uchar4, uu)
GPUSHIM_DOT(int, char4, char4, ss)
GPUSHIM_DOT(int, uchar4, char4, us)
GPUSHIM_DOT(int, char4, uchar4, su)
