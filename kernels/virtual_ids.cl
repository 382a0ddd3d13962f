/*
 * Put before a program by the virtualise rung, after GPUSHIM_X, _Y and _Z are defined as the group
 * size that the program asked for. An item's ids then follow from its global id alone.
 */
size_t gpushim_local_size(uint gpushim_d)
{
    return gpushim_d == 0 ? GPUSHIM_X : gpushim_d == 1 ? GPUSHIM_Y : gpushim_d == 2 ? GPUSHIM_Z : 1;
}

size_t gpushim_local_id(uint gpushim_d)
{
    return (get_global_id(gpushim_d) - get_global_offset(gpushim_d)) %
           gpushim_local_size(gpushim_d);
}

size_t gpushim_group_id(uint gpushim_d)
{
    return (get_global_id(gpushim_d) - get_global_offset(gpushim_d)) /
           gpushim_local_size(gpushim_d);
}

size_t gpushim_num_groups(uint gpushim_d)
{
    return get_global_size(gpushim_d) / gpushim_local_size(gpushim_d);
}

size_t gpushim_local_linear_id(void)
{
    return (gpushim_local_id(2) * GPUSHIM_Y + gpushim_local_id(1)) * GPUSHIM_X +
           gpushim_local_id(0);
}

#undef get_local_size
#undef get_enqueued_local_size
#undef get_local_id
#undef get_group_id
#undef get_num_groups
#undef get_local_linear_id
#define get_local_size gpushim_local_size
#define get_enqueued_local_size gpushim_local_size
#define get_local_id gpushim_local_id
#define get_group_id gpushim_group_id
#define get_num_groups gpushim_num_groups
#define get_local_linear_id gpushim_local_linear_id
#define reqd_work_group_size work_group_size_hint
