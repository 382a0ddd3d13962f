#include "opencl/state/decisions.h"

#include <stdlib.h>

struct decision *decision_copy(const struct decision *model)
{
    struct decision copy = *model;
    const char **texts[] = {&copy.key.kernel, &copy.device_name, &copy.problem, &copy.reason,
                            &copy.advice};
    size_t size = sizeof copy;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct decision *decision = malloc(size);
    if (!decision)
        return NULL;
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t length = *texts[i] ? strlen(*texts[i]) + 1 : 0;
        if (length > 0)
            *texts[i] = memcpy(decision->texts + used, *texts[i], length);
        used += length;
    }
    memcpy(decision, &copy, offsetof(struct decision, texts));
    return decision;
}

static bool keys_equal(const struct decision_key *a, const struct decision_key *b)
{
    return a->device == b->device && ndranges_equal(&a->ndrange, &b->ndrange) &&
           a->is_size_implied == b->is_size_implied && a->is_outdated == b->is_outdated &&
           a->why_no_rebuild == b->why_no_rebuild && strcmp(a->kernel, b->kernel) == 0;
}

struct decision *decisions_find(struct decision *list, const struct decision_key *key)
{
    while (list && !keys_equal(&list->key, key))
        list = list->older;
    return list;
}

void decisions_free(struct decision *list)
{
    while (list) {
        struct decision *older = list->older;
        free(list);
        list = older;
    }
}
