/* What devices' compilers know and clang may not. It is only read for its types, and never run. */
#ifndef __OPENCL_VERSION__
#define __OPENCL_VERSION__ 120
#endif
#ifndef __FAST_RELAXED_MATH__
#define __FAST_RELAXED_MATH__ 1
#endif

#define GPUSHIM_BUILT_IN __attribute__((overloadable))

#define GPUSHIM_BITS(any, with_sign, without_sign)                            \
    GPUSHIM_BUILT_IN any bitfield_insert(any, any, uint, uint);               \
    GPUSHIM_BUILT_IN with_sign bitfield_extract_signed(any, uint, uint);      \
    GPUSHIM_BUILT_IN without_sign bitfield_extract_unsigned(any, uint, uint); \
    GPUSHIM_BUILT_IN any bit_reverse(any);
#define GPUSHIM_BOTH_SIGNS(type) \
    GPUSHIM_BITS(type, type, u##type) GPUSHIM_BITS(u##type, type, u##type)
#define GPUSHIM_ALL_WIDTHS(width)   \
    GPUSHIM_BOTH_SIGNS(char##width) \
    GPUSHIM_BOTH_SIGNS(short##width) GPUSHIM_BOTH_SIGNS(int##width) GPUSHIM_BOTH_SIGNS(long##width)

GPUSHIM_ALL_WIDTHS()
GPUSHIM_ALL_WIDTHS(2)
GPUSHIM_ALL_WIDTHS(3)
GPUSHIM_ALL_WIDTHS(4)
GPUSHIM_ALL_WIDTHS(8)
GPUSHIM_ALL_WIDTHS(16)

#define GPUSHIM_DOT(result, left, right, signs)                           \
    GPUSHIM_BUILT_IN result dot_acc_sat(left, right, result);             \
    GPUSHIM_BUILT_IN result dot_4x8packed_##signs##_##result(uint, uint); \
    GPUSHIM_BUILT_IN result dot_acc_sat_4x8packed_##signs##_##result(uint, uint, result);

GPUSHIM_DOT(uint, uchar4, uchar4, uu)
GPUSHIM_DOT(int, char4, char4, ss)
GPUSHIM_DOT(int, uchar4, char4, us)
GPUSHIM_DOT(int, char4, uchar4, su)
