/* Without memory for a binding, the buffer is kept on the device for good. */
#include "opencl/contain/bindings.h"

#include "runtime/locks.h"

#include <stdlib.h>

struct holder {
    UT_hash_handle hh;
    const void *handle;
    struct proxy **proxies;
    cl_uint count;
};

static struct holder *holders;

static struct holder *with_room(const void *handle, cl_uint index)
{
    const cl_uint most_arguments = 4096;
    struct holder *holder = TABLE_FIND(holders, handle, handle);
    if (!holder && (holder = calloc(1, sizeof *holder))) {
        holder->handle = handle;
        if (!TABLE_ADD(holders, handle, holder)) {
            free(holder);
            return NULL;
        }
    }
    if (!holder || index < holder->count)
        return holder;
    struct proxy **more = index < most_arguments
                              ? realloc(holder->proxies, (index + 1) * sizeof(struct proxy *))
                              : NULL;
    if (!more)
        return NULL;
    while (holder->count <= index)
        more[holder->count++] = NULL;
    holder->proxies = more;
    return holder;
}

static void replace(struct holder *holder, cl_uint index, struct proxy *proxy)
{
    struct proxy *old = holder->proxies[index];
    holder->proxies[index] = proxy;
    if (proxy)
        proxy->bindings++;
    if (old) {
        old->bindings--;
        proxy_free_if_unused(old);
    }
}

void bindings_set(const void *handle, cl_uint index, struct proxy *proxy)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct holder *holder = proxy ? with_room(handle, index) : TABLE_FIND(holders, handle, handle);
    if (holder && index < holder->count)
        replace(holder, index, proxy);
    else if (proxy)
        proxy_retire(proxy, EXEMPT_ARGUMENT);
}

void bindings_copy(const void *to, const void *from)
{
    SCOPED_LOCK(LOCK_PROXIES);
    const struct holder *original = TABLE_FIND(holders, handle, from);
    for (cl_uint i = 0; original && i < original->count; i++)
        bindings_set(to, i, original->proxies[i]);
}

void bindings_forget(const void *handle)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct holder *holder = TABLE_FIND(holders, handle, handle);
    if (!holder)
        return;
    for (cl_uint i = 0; i < holder->count; i++)
        replace(holder, i, NULL);
    TABLE_REMOVE(holders, holder);
    free(holder->proxies);
    free(holder);
}

struct proxy *bindings_pin_next(const void *handle, cl_uint *index)
{
    SCOPED_LOCK(LOCK_PROXIES);
    const struct holder *holder = TABLE_FIND(holders, handle, handle);
    struct proxy *proxy = NULL;
    while (holder && *index < holder->count && !proxy)
        proxy = holder->proxies[(*index)++];
    if (proxy)
        proxy_pin_again(proxy);
    return proxy;
}
