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
