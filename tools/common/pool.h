/* Memory that is all freed at once, so that the parts of a report can point at each other freely.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct pool;

struct pool *pool_new(void);
void pool_free(struct pool *pool);

/* Has `release` called on `thing` when the pool is freed, and returns `thing`. */
void *pool_keep(struct pool *pool, void *thing, GDestroyNotify release);
#define POOL_NEW(pool, type) ((type *)pool_keep(pool, g_new0(type, 1), g_free))
GPtrArray *pool_list(struct pool *pool);
/* Keyed by strings, which it does not own. */
GHashTable *pool_table(struct pool *pool);

/* A copy that is valid UTF-8. Equal strings get the same copy, and NULL gives NULL. */
const char *pool_string(struct pool *pool, const char *text);
G_GNUC_PRINTF(2, 3) const char *pool_printf(struct pool *pool, const char *format, ...);

/* Loops over a GPtrArray whose items are pointers to `type`. */
#define FOR_EACH(type, item, list)                                                             \
    for (type **item##_at = (type **)(list)->pdata, *item;                                     \
         item##_at && item##_at < (type **)(list)->pdata + (list)->len && (item = *item##_at); \
         item##_at++)

/* For comparison functions: puts the larger value first. */
#define LARGER_FIRST(a, b) (((a) < (b)) - ((a) > (b)))
