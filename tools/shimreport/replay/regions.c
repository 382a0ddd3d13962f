#include "shimreport/replay/regions.h"

#include "shimreport/format.h"

/* An SVM pointer has no size, so its part ends where the next argument's begins. */
static size_t svm_end(const struct capture *capture, size_t memory, uint64_t from)
{
    size_t end = capture->memory.items[memory].size;
    for (size_t i = 0; i < capture->arguments.count; i++) {
        const struct capture_argument *other = &capture->arguments.items[i];
        if (other->kind == CAPTURE_SVM_POINTER && other->memory == memory && other->offset >= from)
            end = MIN(end, other->offset);
    }
    return end;
}

static struct region region_of(const struct capture *capture, size_t index,
                               struct element_type type)
{
    const struct capture_argument *argument = &capture->arguments.items[index];
    struct region region = {(int)index, argument->memory, .type = type};
    const struct capture_memory *memory = &capture->memory.items[region.memory];
    if (memory->kind == CAPTURE_IMAGE)
        region.type = image_element_type((cl_channel_type)memory->channel_type);
    while (memory->kind == CAPTURE_IMAGE && memory->has_parent)
        memory = &capture->memory.items[region.memory = memory->parent];
    region.size = memory->size;
    if (memory->kind == CAPTURE_SUB_BUFFER) {
        region.memory = memory->parent;
        region.offset = memory->origin;
    } else if (memory->kind == CAPTURE_SVM_ALLOCATION) {
        region.offset = argument->offset;
        region.size = svm_end(capture, region.memory, region.offset + 1) - region.offset;
    }
    return region;
}

static void add_region(struct pool *pool, GPtrArray *regions, struct region model)
{
    struct region *region = POOL_NEW(pool, struct region);
    *region = model;
    if (region->size > 0)
        g_ptr_array_add(regions, region);
}

/* Read as integers, floats that are merely rounded otherwise would seem wrong. */
static void doubt_aliases(const GPtrArray *regions)
{
    FOR_EACH (struct region, region, regions) {
        FOR_EACH (struct region, other, regions) {
            bool overlaps = other->memory == region->memory &&
                            other->offset < region->offset + region->size &&
                            region->offset < other->offset + other->size;
            if (overlaps && strpbrk(other->type.layout, "efd") &&
                !strpbrk(region->type.layout, "efd"))
                region->type.certainty = TYPE_UNKNOWN;
        }
    }
}

GPtrArray *regions_of(struct pool *pool, const struct capture *capture, struct element_types types)
{
    GPtrArray *regions = pool_list(pool);
    for (size_t i = 0; i < capture->arguments.count; i++) {
        uint64_t kind = capture->arguments.items[i].kind;
        if (kind == CAPTURE_MEMORY || kind == CAPTURE_SVM_POINTER)
            add_region(pool, regions,
                       region_of(capture, i, i < types.count ? types.items[i] : unknown_type));
    }
    for (size_t i = 0; i < capture->memory.count; i++) {
        if (capture->memory.items[i].kind == CAPTURE_SVM_ALLOCATION)
            add_region(pool, regions,
                       (struct region){NO_ARGUMENT, i, 0, svm_end(capture, i, 0), unknown_type});
    }
    doubt_aliases(regions);
    return regions;
}

static contents contents_of(struct pool *pool, const struct capture *capture, bool is_after)
{
    uint8_t **all = pool_keep(pool, g_new0(uint8_t *, capture->memory.count + 1), g_free);
    for (size_t i = 0; i < capture->memory.count; i++) {
        const struct capture_memory *memory = &capture->memory.items[i];
        all[i] = (uint8_t *)(is_after ? memory->after.data : memory->before.data);
    }
    return all;
}

contents contents_before(struct pool *pool, const struct capture *capture)
{
    return contents_of(pool, capture, false);
}

contents contents_after(struct pool *pool, const struct capture *capture)
{
    return contents_of(pool, capture, true);
}

bool regions_equal(const GPtrArray *regions, contents first, contents second)
{
    FOR_EACH (struct region, region, regions) {
        if (memcmp(first[region->memory] + region->offset, second[region->memory] + region->offset,
                   region->size) != 0)
            return false;
    }
    return true;
}

static const uint8_t *part_of(contents all, const struct region *region)
{
    return all ? all[region->memory] + region->offset : NULL;
}

struct arrays region_arrays(const struct region *region, const struct comparison *comparison)
{
    return (struct arrays){region->size, part_of(comparison->expected, region),
                           part_of(comparison->actual, region), part_of(comparison->before, region),
                           part_of(comparison->alternative, region)};
}

/* A difference in a known type says more than any in an unknown one. */
static unsigned weight(const struct mismatch *mismatch)
{
    if (!mismatch->region || mismatch->difference.distance == DISTANCE_NONE)
        return 0;
    return mismatch->region->type.certainty == TYPE_UNKNOWN ? 2 * DISTANCE_ROUNDING + 1
                                                            : 2 * mismatch->difference.distance;
}

struct mismatch regions_compare(struct pool *pool, const GPtrArray *regions,
                                const struct comparison *comparison)
{
    struct mismatch worst = {0};
    FOR_EACH (struct region, region, regions) {
        struct arrays arrays = region_arrays(region, comparison);
        g_assert(arrays.expected && arrays.actual);
        if (memcmp(arrays.expected, arrays.actual, arrays.size) == 0)
            continue;
        struct mismatch found = {
            region, comparison->is_bitwise
                        ? elements_compare_bits(pool, &region->type, arrays)
                        : elements_compare(pool, &region->type, arrays, comparison->tolerance)};
        if (weight(&found) > weight(&worst))
            worst = found;
    }
    return worst;
}

const char *mismatch_text(struct pool *pool, const struct mismatch *mismatch, const char *expected,
                          const char *actual)
{
    const struct region *region = mismatch->region;
    const struct difference *found = &mismatch->difference;
    const char *doubt = region->type.certainty == TYPE_ASSUMED   ? ", assumed from a cast"
                        : region->type.certainty == TYPE_GUESSED ? ", which is only a guess"
                        : region->type.certainty == TYPE_UNKNOWN ? ", as its type is not known"
                                                                 : "";
    const char *ulp =
        found->ulp ? pool_printf(pool, ", %s ULP apart", format_number(pool, found->ulp)) : "";
    return pool_printf(
        pool, "In %s, element %zu (%s%s; byte %zu) is %s %s and %s %s%s. %s of %s %s.",
        region->argument == NO_ARGUMENT ? "other SVM memory"
                                        : pool_printf(pool, "argument %d", region->argument),
        found->element, region->type.name, doubt, found->offset, found->expected, expected,
        found->actual, actual, ulp, format_number(pool, found->count),
        format_count(pool, found->total, "number", "numbers"),
        found->count == 1 ? "differs" : "differ");
}
