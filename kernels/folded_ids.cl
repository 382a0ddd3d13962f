/*
 * Put before a folded kernel. GPUSHIM_X, _Y and _Z are the group that the program asked for, and
 * GPUSHIM_PHYSICAL is how many items really run it. Each takes GPUSHIM_FOLD of them in turn.
 *
 * The last group in dimension d has GPUSHIM_MISSING(d) fewer items than the others. Items are
 * numbered within their own group, with no gaps, as get_local_linear_id() does in OpenCL 2.0.
 */
#define GPUSHIM_LOGICAL (GPUSHIM_X * GPUSHIM_Y * GPUSHIM_Z)
#define GPUSHIM_FOLD ((GPUSHIM_LOGICAL + GPUSHIM_PHYSICAL - 1) / GPUSHIM_PHYSICAL)
#define GPUSHIM_IS_SHORT(d) (GPUSHIM_MISSING(d) > 0 && get_group_id(d) + 1 == get_num_groups(d))
#define GPUSHIM_SIDE(d, whole) (GPUSHIM_IS_SHORT(d) ? (whole)-GPUSHIM_MISSING(d) : (whole))
#define GPUSHIM_WIDTH GPUSHIM_SIDE(0, GPUSHIM_X)
#define GPUSHIM_HEIGHT GPUSHIM_SIDE(1, GPUSHIM_Y)
#define GPUSHIM_DEPTH GPUSHIM_SIDE(2, GPUSHIM_Z)
#define GPUSHIM_ITEMS (GPUSHIM_WIDTH * GPUSHIM_HEIGHT * GPUSHIM_DEPTH)
#define reqd_work_group_size work_group_size_hint
#define __reqd_work_group_size__ work_group_size_hint

uint gpushim_item_of(uint turn)
{
    return turn * GPUSHIM_PHYSICAL + (uint)get_local_id(0);
}

/* The last turns may have no logical item. The first test lets a compiler drop the second. */
bool gpushim_is_spare(uint turn)
{
    return GPUSHIM_FOLD * GPUSHIM_PHYSICAL > GPUSHIM_ITEMS &&
           gpushim_item_of(turn) >= GPUSHIM_ITEMS;
}

/*
 * An item's state is 1 while it runs, and otherwise what it waits for. A spare turn's is 0, since
 * Mesa's llvmpipe reads that in its unused lanes, and would never leave a loop if it meant running.
 */
void gpushim_start(__private uint *state)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        state[turn] = !gpushim_is_spare(turn);
}

void gpushim_move(__private uint *state, uint from, uint to)
{
    for (uint turn = 0; turn < GPUSHIM_FOLD; turn++)
        state[turn] = state[turn] == from ? to : state[turn];
}

int gpushim_any_runs(const GPUSHIM_OPAQUE __private uint *state)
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
    if (d > 2)
        return get_local_size(d);
    return d == 0 ? GPUSHIM_WIDTH : d == 1 ? GPUSHIM_HEIGHT : GPUSHIM_DEPTH;
}

size_t gpushim_get_enqueued_local_size(uint item, uint d)
{
    return d == 0 ? GPUSHIM_X : d == 1 ? GPUSHIM_Y : d == 2 ? GPUSHIM_Z : get_local_size(d);
}

size_t gpushim_get_local_id(uint item, uint d)
{
    uint width = GPUSHIM_WIDTH, height = GPUSHIM_HEIGHT, row = item / width;
    return d == 0 ? item % width : d == 1 ? row % height : d == 2 ? row / height : 0;
}

size_t gpushim_get_local_linear_id(uint item)
{
    return item;
}

size_t gpushim_get_global_size(uint item, uint d)
{
    if (d > 2)
        return get_global_size(d);
    return get_num_groups(d) * gpushim_get_enqueued_local_size(item, d) - GPUSHIM_MISSING(d);
}

size_t gpushim_get_global_id(uint item, uint d)
{
    if (d > 2)
        return get_global_id(d);
    return get_global_offset(d) + get_group_id(d) * gpushim_get_enqueued_local_size(item, d) +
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
