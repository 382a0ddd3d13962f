/*
 * Put before a kernel whose launch is split, after GPUSHIM_OFFSET(d) and GPUSHIM_GLOBAL(d) are
 * defined as those of the whole launch. A part starts at a global offset of its own, which is a
 * whole number of groups further on, so its global and local ids are right as they are. Macros
 * after this send each other get_x() to gpushim_whole_get_x().
 *
 * Drivers differ on dimensions that do not exist, so those are left to the driver.
 */
size_t gpushim_whole_get_global_offset(uint gpushim_d)
{
    return gpushim_d < get_work_dim() ? GPUSHIM_OFFSET(gpushim_d) : get_global_offset(gpushim_d);
}

size_t gpushim_whole_get_global_size(uint gpushim_d)
{
    return gpushim_d < get_work_dim() ? GPUSHIM_GLOBAL(gpushim_d) : get_global_size(gpushim_d);
}

size_t gpushim_whole_get_num_groups(uint gpushim_d)
{
    if (gpushim_d >= get_work_dim())
        return get_num_groups(gpushim_d);
    return GPUSHIM_GLOBAL(gpushim_d) / get_local_size(gpushim_d);
}

size_t gpushim_whole_get_group_id(uint gpushim_d)
{
    if (gpushim_d >= get_work_dim())
        return get_group_id(gpushim_d);
    return get_group_id(gpushim_d) +
           (get_global_offset(gpushim_d) - GPUSHIM_OFFSET(gpushim_d)) / get_local_size(gpushim_d);
}

size_t gpushim_whole_get_global_linear_id(void)
{
    size_t gpushim_id = 0;
    for (uint gpushim_d = get_work_dim(); gpushim_d-- > 0;)
        gpushim_id = gpushim_id * GPUSHIM_GLOBAL(gpushim_d) + get_global_id(gpushim_d) -
                     GPUSHIM_OFFSET(gpushim_d);
    return gpushim_id;
}
