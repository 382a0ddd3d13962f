/* Hands out the spare stubs. */
#include "intercept/stubs.h"

#include "runtime/locks.h"
#include "runtime/log.h"

/* spare_stubs.S has the code, which refers to these records. */
extern const char spare_stub_code[] __attribute__((visibility("hidden")));
struct stub spare_stubs[SPARE_STUBS];

/* The stub that has this binding, or a free one, or one that can be reused. NULL if none. */
static struct stub *choose(const struct binding *binding)
{
    size_t usable = binding->row == NO_ROW ? SPARE_STUBS - RESERVED_STUBS : SPARE_STUBS;
    for (size_t i = 0; i < usable; i++) {
        if (!spare_stubs[i].binding || spare_stubs[i].binding == binding)
            return &spare_stubs[i];
    }
    for (size_t i = 0; i < usable; i++) {
        if (!binding_is_loaded(spare_stubs[i].binding))
            return &spare_stubs[i];
    }
    return NULL;
}

void *stub_for(const struct binding *model, void *entry)
{
    static bool has_warned;
    const struct binding *binding = binding_keep(model);
    SCOPED_LOCK(LOCK_STUBS);
    struct stub *stub = binding ? choose(binding) : NULL;
    if (!stub) {
        if (model->row != NO_ROW && !has_warned)
            log_line("cannot watch one more implementation of %s. Its calls pass by unseen.",
                     model->call.name);
        has_warned |= model->row != NO_ROW;
        return model->real;
    }
    if (stub->binding != binding) {
        stub->entry = entry;
        stub->binding = binding;
    }
    return (void *)(spare_stub_code + (stub - spare_stubs) * STUB_SIZE);
}
