#include "plan/parts.h"

struct cut cut_of(struct launch_extent whole, const size_t local[DIMENSIONS], size_t parts)
{
    struct cut cut = {whole, .count = 1};
    size_t groups[DIMENSIONS];
    for (size_t i = 0; i < DIMENSIONS; i++)
        groups[i] = MAX(whole.global[i] / local[i], 1);
    /* A part has several rows only if they are whole, and likewise planes. */
    size_t room = group_count(group_size(groups), parts);
    for (size_t i = 0; i < DIMENSIONS; i++) {
        size_t taken = MIN(groups[i], room);
        room /= taken;
        cut.step[i] = taken * local[i];
        cut.count *= group_count(groups[i], taken);
    }
    return cut;
}

struct launch_extent cut_part(const struct cut *cut, size_t number)
{
    struct launch_extent part;
    for (size_t i = 0; i < DIMENSIONS; i++) {
        size_t across = MAX(group_count(cut->whole.global[i], cut->step[i]), 1);
        size_t start = number % across * cut->step[i];
        number /= across;
        part.offset[i] = cut->whole.offset[i] + start;
        part.global[i] = MIN(cut->step[i], cut->whole.global[i] - start);
    }
    return part;
}
