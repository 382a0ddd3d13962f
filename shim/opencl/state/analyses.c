#include "opencl/state/analyses.h"

#include <stdlib.h>

struct device_analysis *analyses_for(struct device_analysis **list, cl_device_id device)
{
    while (*list && (*list)->device != device)
        list = &(*list)->next;
    if (!*list) {
        struct device_analysis *added = malloc(sizeof *added);
        if (added)
            *added = (struct device_analysis){.device = device};
        *list = added;
    }
    return *list;
}

void analyses_free(struct device_analysis *list)
{
    while (list) {
        struct device_analysis *next = list->next;
        arena_free(&list->analysis.arena);
        free(list);
        list = next;
    }
}
