/*
 * Put before a folded kernel that makes asynchronous copies. Every item of a group makes the same
 * call, so each copies its own share at once, and wait_group_events() becomes a barrier. An event
 * then stands for nothing. It is a plain number, so that each turn can have its own.
 *
 * Elements are copied as bytes, so that one function serves every type. `stride` is the distance
 * between them in global memory.
 */
typedef uint gpushim_event;
#define event_t gpushim_event

event_t gpushim_copy_in(uint item, __local uchar *to, const __global uchar *from, size_t size,
                        size_t count, size_t stride, event_t event)
{
    for (size_t element = item; element < count; element += GPUSHIM_ITEMS) {
        for (size_t byte = 0; byte < size; byte++)
            to[element * size + byte] = from[element * stride * size + byte];
    }
    return event;
}

event_t gpushim_copy_out(uint item, __global uchar *to, const __local uchar *from, size_t size,
                         size_t count, size_t stride, event_t event)
{
    for (size_t element = item; element < count; element += GPUSHIM_ITEMS) {
        for (size_t byte = 0; byte < size; byte++)
            to[element * stride * size + byte] = from[element * size + byte];
    }
    return event;
}
