/*
 * What shimreport doctor launches. Each kernel gives every item the value of the item opposite it
 * in its group, so a group that is too large for the hardware shows as a wrong result.
 */
#define EXCHANGE(value)                \
    shared[get_local_id(0)] = (value); \
    barrier(CLK_LOCAL_MEM_FENCE);      \
    out[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)]

__kernel void light(__global uint *out, __local uint *shared)
{
    EXCHANGE((uint)get_global_id(0));
}

/* Keeps 48 values alive across a barrier, which lowers the limit on most boards. `out` starts as 0.
 */
__kernel void heavy(__global uint *out, __local uint *shared)
{
    uint16 a = (uint16)(out[get_global_id(0)]) +
               (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    uint16 b = a * a;
    uint16 c = b * a;
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint16 zero = (c - b * a) * (b + out[get_global_id(0)]) + (a * b * c) * out[get_global_id(0)];
    uint4 folded = zero.lo.lo + zero.lo.hi + zero.hi.lo + zero.hi.hi;
    EXCHANGE((uint)get_global_id(0) + folded.x + folded.y + folded.z + folded.w);
}
