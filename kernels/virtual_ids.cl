/*
 * Put before a program by the virtualise strategy, after GPUSHIM_X, _Y and _Z are defined as the
 * group size that the program asked for. An item's ids then follow from its global id alone. Macros
 * after this send each get_x() to gpushim_get_x().
 *
 * Unless GPUSHIM_IS_EVEN, the last group in a dimension has only the items that are left, as in
 * OpenCL 2.0. Drivers differ on dimensions that do not exist, so those are left to the driver.
 */
size_t gpushim_get_enqueued_local_size(uint gpushim_d)
{
    if (gpushim_d > 2)
        return get_local_size(gpushim_d);
    return gpushim_d == 0 ? GPUSHIM_X : gpushim_d == 1 ? GPUSHIM_Y : GPUSHIM_Z;
}

size_t gpushim_get_local_id(uint gpushim_d)
{
    if (gpushim_d > 2)
        return get_local_id(gpushim_d);
    return (get_global_id(gpushim_d) - get_global_offset(gpushim_d)) %
           gpushim_get_enqueued_local_size(gpushim_d);
}

size_t gpushim_get_group_id(uint gpushim_d)
{
    if (gpushim_d > 2)
        return get_group_id(gpushim_d);
    return (get_global_id(gpushim_d) - get_global_offset(gpushim_d)) /
           gpushim_get_enqueued_local_size(gpushim_d);
}

size_t gpushim_get_num_groups(uint gpushim_d)
{
    if (gpushim_d > 2)
        return get_num_groups(gpushim_d);
    return (get_global_size(gpushim_d) - 1) / gpushim_get_enqueued_local_size(gpushim_d) + 1;
}

size_t gpushim_get_local_size(uint gpushim_d)
{
    size_t gpushim_size = gpushim_get_enqueued_local_size(gpushim_d);
    if (GPUSHIM_IS_EVEN == 1 || gpushim_d > 2)
        return gpushim_size;
    size_t gpushim_rest =
        get_global_size(gpushim_d) - gpushim_get_group_id(gpushim_d) * gpushim_size;
    return gpushim_rest < gpushim_size ? gpushim_rest : gpushim_size;
}

size_t gpushim_get_local_linear_id(void)
{
    return (gpushim_get_local_id(2) * gpushim_get_local_size(1) + gpushim_get_local_id(1)) *
               gpushim_get_local_size(0) +
           gpushim_get_local_id(0);
}

#define reqd_work_group_size work_group_size_hint
#define __reqd_work_group_size__ work_group_size_hint
