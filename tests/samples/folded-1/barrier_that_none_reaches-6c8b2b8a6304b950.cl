/* folded from 6c8b2b8a6304b950 */
/*
 * Put before a folded kernel. GPUSHIM_X, _Y and _Z are the group that the program asked for, and
 * GPUSHIM_PHYSICAL is how many items really run it. Each takes GPUSHIM_FOLD of them in turn.
 */
#define GPUSHIM_LOGICAL (GPUSHIM_X * GPUSHIM_Y * GPUSHIM_Z)
#define GPUSHIM_FOLD ((GPUSHIM_LOGICAL + GPUSHIM_PHYSICAL - 1) / GPUSHIM_PHYSICAL)
#define reqd_work_group_size work_group_size_hint

uint gpushim_item_of(uint turn)
{
    return turn * GPUSHIM_PHYSICAL + (uint)get_local_id(0);
}

/* An item's state is 0 while it runs, 1 once it is done, and otherwise what it is waiting for. */
void gpushim_start(uint *state)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        state[turn] =
            GPUSHIM_LOGICAL % GPUSHIM_PHYSICAL != 0 && gpushim_item_of(turn) >= GPUSHIM_LOGICAL;
}

void gpushim_move(uint *state, uint from, uint to)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        state[turn] = state[turn] == from ? to : state[turn];
}

int gpushim_any_runs(const uint *state)
{
    int any_runs = 0;
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        any_runs |= state[turn] == 0;
    return any_runs;
}

size_t gpushim_get_local_size(uint item, uint d)
{
    return d == 0 ? GPUSHIM_X : d == 1 ? GPUSHIM_Y : d == 2 ? GPUSHIM_Z : 1;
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

void store(uint * gpushim_state, __local uint * * t, uint * v, uint * waits) {
    uint gpushim_turn;
    for (gpushim_turn = 0; gpushim_turn < GPUSHIM_FOLD; gpushim_turn++) {
        if (gpushim_state[gpushim_turn]) continue;
        const uint gpushim_item = gpushim_item_of(gpushim_turn);
        t[gpushim_turn][gpushim_get_local_id(gpushim_item, 0)] += v[gpushim_turn];
        if (waits[gpushim_turn] == 0) {
            gpushim_state[gpushim_turn] = 3;
            continue;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    gpushim_move(gpushim_state, 3, 0);
}
__kernel void barrier_that_none_reaches(__global uint * out) {
    uint gpushim_turn;
    uint gpushim_state[GPUSHIM_FOLD];
    gpushim_start(gpushim_state);
    __local uint t[96];
    uint gpushim_l_7[GPUSHIM_FOLD];
    uint gpushim_never_10[GPUSHIM_FOLD];
    __local uint * gpushim_t_12[GPUSHIM_FOLD];
    uint gpushim_v_13[GPUSHIM_FOLD];
    uint gpushim_waits_14[GPUSHIM_FOLD];
    for (gpushim_turn = 0; gpushim_turn < GPUSHIM_FOLD; gpushim_turn++) {
        if (gpushim_state[gpushim_turn]) continue;
        const uint gpushim_item = gpushim_item_of(gpushim_turn);
        gpushim_l_7[gpushim_turn] = gpushim_get_local_id(gpushim_item, 0);
        t[gpushim_l_7[gpushim_turn]] = 3 * gpushim_l_7[gpushim_turn] + 1;
        gpushim_never_10[gpushim_turn] = out[300] + 1 == 0;
        gpushim_t_12[gpushim_turn] = t;
        gpushim_v_13[gpushim_turn] = gpushim_l_7[gpushim_turn];
        gpushim_waits_14[gpushim_turn] = 1;
    }
    store(gpushim_state, gpushim_t_12, gpushim_v_13, gpushim_waits_14);
    for (gpushim_turn = 0; gpushim_turn < GPUSHIM_FOLD; gpushim_turn++) {
        if (gpushim_state[gpushim_turn]) continue;
        if (! (gpushim_l_7[gpushim_turn] % 32 < 5)) gpushim_state[gpushim_turn] = 31;
    }
    if (gpushim_any_runs(gpushim_state)) {
        __local uint * gpushim_t_17[GPUSHIM_FOLD];
        uint gpushim_v_18[GPUSHIM_FOLD];
        uint gpushim_waits_19[GPUSHIM_FOLD];
        for (gpushim_turn = 0; gpushim_turn < GPUSHIM_FOLD; gpushim_turn++) {
            if (gpushim_state[gpushim_turn]) continue;
            gpushim_t_17[gpushim_turn] = t;
            gpushim_v_18[gpushim_turn] = 77;
            gpushim_waits_19[gpushim_turn] = gpushim_never_10[gpushim_turn];
        }
        store(gpushim_state, gpushim_t_17, gpushim_v_18, gpushim_waits_19);
    }
    gpushim_move(gpushim_state, 31, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (gpushim_turn = 0; gpushim_turn < GPUSHIM_FOLD; gpushim_turn++) {
        if (gpushim_state[gpushim_turn]) continue;
        const uint gpushim_item = gpushim_item_of(gpushim_turn);
        out[gpushim_get_global_id(gpushim_item, 0)] = t[(95 - gpushim_get_local_id(gpushim_item, 0))];
    }
}
/* end of the folded kernel */
