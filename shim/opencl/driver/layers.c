#include "opencl/driver/layers.h"

#include "runtime/locks.h"

#include <stdlib.h>

struct layer *_Atomic layers;

struct layer *layers_add(const struct module *loader, void *const defined[OPENCL_FUNCTION_COUNT])
{
    SCOPED_LOCK(LOCK_LIBRARIES);
    struct layer *layer = layers;
    while (layer && memcmp(layer->beneath.defined, defined, sizeof layer->beneath.defined) != 0)
        layer = layer->next;
    if (!layer) {
        layer = calloc(1, sizeof *layer);
        if (!layer)
            return NULL;
        library_define(&layer->beneath, loader->start, defined);
        layer->beneath.is_beneath_layer = true;
        layer->next = layers;
        layers = layer;
    }
    layer->loader_start = loader->start;
    return layer;
}

void layers_forget_unloaded(void)
{
    struct module module;
    for (struct layer *layer = layers; layer; layer = layer->next) {
        if (!module_at(layer->loader_start, &module))
            layer->loader_start = 0;
    }
}

bool layers_will_see(const struct binding *binding)
{
    if (binding->row == NO_ROW || !binding->module.start)
        return false;
    for (const struct layer *layer = layers; layer; layer = layer->next) {
        if (layer->loader_start == binding->module.start && layer->beneath.defined[binding->row])
            return true;
    }
    return false;
}
