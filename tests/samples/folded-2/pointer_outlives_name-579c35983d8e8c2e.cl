/* folded from 579c35983d8e8c2e */
/* folded kernel, format 2 */
/* Put before a folded kernel. Each macro steers one compiler round a fault, and changes nothing for
 * others.
 */
/* clang-format off */

#ifdef __INTEL_LLVM_COMPILER
/* Before a loop of the program's. This compiler reorders floating-point sums in loops that it
 * vectorises, even without fast math, and folding leads it to vectorise those. */
#define GPUSHIM_KEEP_ORDER _Pragma("clang loop vectorize(disable)")
/* After a variable in local memory. If its address is never stored, this compiler may move a read
 * of it across a barrier, past a write through a pointer that it kept for after the barrier. */
#define GPUSHIM_EXPOSE(variable) { __local const volatile void *volatile gpushim_address = &variable; (void)gpushim_address; }
/* On the turns' copies of a floating-point variable. Otherwise this compiler may turn (a + b) * r
 * into a * r + b * r, even without fast math. Also on the states where they are all tested,
 * since its vectoriser crashes if it can test four or sixteen at once. */
#define GPUSHIM_OPAQUE volatile
#else
#define GPUSHIM_KEEP_ORDER
#define GPUSHIM_EXPOSE(variable)
#define GPUSHIM_OPAQUE
#endif

/* Mesa alone compiles for SPIR and hides that. */
#if (defined(__SPIR32__) || defined(__SPIR64__)) && !defined(__SPIR__)
/* The bound of a loop over turns, hidden so that it is not unrolled. If it is, Mesa 22.3 drops the
 * writes to a padded struct that is copied and then written again. It ignores #pragma nounroll. */
#define GPUSHIM_TURNS (GPUSHIM_FOLD + get_work_dim() / 4)
/* On the turns' copies of a packed struct. Mesa 22.3 gets such arrays wrong and no way round is
 * known, so this stops the build. */
#define GPUSHIM_PACKED gpushim_this_compiler_misplaces_packed_structs
#else
#define GPUSHIM_TURNS GPUSHIM_FOLD
#define GPUSHIM_PACKED
#endif

/* clang-format on */

/*
 * Put before a folded kernel. GPUSHIM_X, _Y and _Z are the group that the program asked for, and
 * GPUSHIM_PHYSICAL is how many items really run it. Each takes GPUSHIM_FOLD of them in turn.
 */
#define GPUSHIM_LOGICAL (GPUSHIM_X * GPUSHIM_Y * GPUSHIM_Z)
#define GPUSHIM_FOLD ((GPUSHIM_LOGICAL + GPUSHIM_PHYSICAL - 1) / GPUSHIM_PHYSICAL)
#define reqd_work_group_size work_group_size_hint
#define __reqd_work_group_size__ work_group_size_hint

uint gpushim_item_of(uint turn)
{
    return turn * GPUSHIM_PHYSICAL + (uint)get_local_id(0);
}

/*
 * An item's state is 1 while it runs, and otherwise what it waits for. A spare turn's is 0, since
 * Mesa's llvmpipe reads that in its unused lanes, and would never leave a loop if it meant running.
 */
void gpushim_start(uint *state)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        state[turn] = (turn + 1) * GPUSHIM_PHYSICAL <= GPUSHIM_LOGICAL ||
                      gpushim_item_of(turn) < GPUSHIM_LOGICAL;
}

void gpushim_move(uint *state, uint from, uint to)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        state[turn] = state[turn] == from ? to : state[turn];
}

int gpushim_any_runs(const GPUSHIM_OPAQUE uint *state)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++) {
        if (state[turn] == 1)
            return 1;
    }
    return 0;
}

/* Drivers differ on dimensions that do not exist, so those are left to the driver. */
size_t gpushim_get_local_size(uint item, uint d)
{
    return d == 0 ? GPUSHIM_X : d == 1 ? GPUSHIM_Y : d == 2 ? GPUSHIM_Z : get_local_size(d);
}

size_t gpushim_get_enqueued_local_size(uint item, uint d)
{
    return gpushim_get_local_size(item, d);
}

size_t gpushim_get_local_id(uint item, uint d)
{
    uint row = item / GPUSHIM_X;
    return d == 0 ? item % GPUSHIM_X : d == 1 ? row % GPUSHIM_Y : d == 2 ? row / GPUSHIM_Y : 0;
}

size_t gpushim_get_local_linear_id(uint item)
{
    return item;
}

size_t gpushim_get_global_size(uint item, uint d)
{
    return d < 3 ? get_num_groups(d) * gpushim_get_local_size(item, d) : get_global_size(d);
}

size_t gpushim_get_global_id(uint item, uint d)
{
    if (d > 2)
        return get_global_id(d);
    return get_global_offset(d) + get_group_id(d) * gpushim_get_local_size(item, d) +
           gpushim_get_local_id(item, d);
}

size_t gpushim_get_global_linear_id(uint item)
{
    size_t id = 0;
    for (uint d = 3; d-- > 0;)
        id = id * gpushim_get_global_size(item, d) + gpushim_get_global_id(item, d) -
             get_global_offset(d);
    return id;
}

__kernel void pointer_outlives_name(__global uint * out) {
    unsigned gpushim_turn;
    unsigned gpushim_state[GPUSHIM_FOLD];
    gpushim_start(gpushim_state);
    __local uint gpushim_t_5[96];
    GPUSHIM_EXPOSE(gpushim_t_5) struct gpushim_l_8 {
        uint gpushim_value;
    }
    gpushim_l_8[GPUSHIM_FOLD];
    struct gpushim_p_31 {
        uint * gpushim_value;
    }
    gpushim_p_31[GPUSHIM_FOLD];
    for (gpushim_turn = 0; gpushim_turn < GPUSHIM_TURNS; gpushim_turn++) {
        if (gpushim_state[gpushim_turn] != 1) continue;
        gpushim_l_8[gpushim_turn].gpushim_value = gpushim_get_local_id(gpushim_item_of(gpushim_turn), 0);
        gpushim_t_5[gpushim_l_8[gpushim_turn].gpushim_value] = 3 * gpushim_l_8[gpushim_turn].gpushim_value + 1;
    }
    {
        struct gpushim_own_34 {
            uint gpushim_value;
        }
        gpushim_own_34[GPUSHIM_FOLD];
        for (gpushim_turn = 0; gpushim_turn < GPUSHIM_TURNS; gpushim_turn++) {
            if (gpushim_state[gpushim_turn] != 1) continue;
            gpushim_own_34[gpushim_turn].gpushim_value = gpushim_l_8[gpushim_turn].gpushim_value;
            gpushim_p_31[gpushim_turn].gpushim_value = & gpushim_own_34[gpushim_turn].gpushim_value;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (gpushim_turn = 0; gpushim_turn < GPUSHIM_TURNS; gpushim_turn++) {
            if (gpushim_state[gpushim_turn] != 1) continue;
            * gpushim_p_31[gpushim_turn].gpushim_value += gpushim_t_5[(95 - gpushim_get_local_id(gpushim_item_of(gpushim_turn), 0))];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (gpushim_turn = 0; gpushim_turn < GPUSHIM_TURNS; gpushim_turn++) {
            if (gpushim_state[gpushim_turn] != 1) continue;
            out[gpushim_get_global_id(gpushim_item_of(gpushim_turn), 0)] = * gpushim_p_31[gpushim_turn].gpushim_value;
        }
    }
}
/* end of the folded kernel */
