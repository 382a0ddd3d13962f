#include "shimreport/replay/saved.h"

#include "formats/opencl_errors.h"
#include "shimreport/format.h"

#include <inttypes.h>

static void free_arena(void *arena)
{
    arena_free(arena);
}

struct arena *arena_in(struct pool *pool)
{
    return pool_keep(pool, POOL_NEW(pool, struct arena), free_arena);
}

struct opening {
    struct arena *arena;
    GMappedFile *file;
    const struct capture *capture;
};

static void read_file(void *context)
{
    struct opening *work = context;
    work->capture = capture_read(work->arena, text_or_empty(g_mapped_file_get_contents(work->file)),
                                 g_mapped_file_get_length(work->file));
}

const char *saved_open(struct pool *pool, const char *path, const struct capture **capture)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return "there is no such file";
    struct opening work = {arena_in(pool), .file = g_mapped_file_new(path, FALSE, &error)};
    if (!pool_keep(pool, work.file, (GDestroyNotify)g_mapped_file_unref))
        return pool_string(pool, error->message);
    if (!arena_try(work.arena, read_file, &work))
        return work.arena->problem;
    *capture = work.capture;
    return NULL;
}

const char *saved_subject(const struct capture *capture)
{
    return capture->launch ? capture->launch->kernel : capture->origin->call;
}

const char *saved_title(struct pool *pool, const struct capture *capture)
{
    const struct capture_launch *launch = capture->launch;
    const struct capture_repair *repair = capture->repair;
    if (!launch)
        return pool_printf(pool, "%s: a failed build", saved_subject(capture));
    const char *asked =
        pool_printf(pool, "%s: %s in groups of %s", launch->kernel,
                    format_sizes(pool, launch->global), format_sizes(pool, launch->local));
    return repair ? pool_printf(pool, "%s, repaired by %s%s at %s", asked,
                                repair->is_forced ? "a forced " : "", repair->strategy,
                                format_sizes(pool, repair->local))
                  : asked;
}

const char *status_name(struct pool *pool, int64_t status)
{
    const char *name = cl_error_name((int32_t)status);
    return pool_printf(pool, "%s (%" PRId64 ")", name ? name : "an error", status);
}

const char *saved_failure(struct pool *pool, const struct capture *capture)
{
    const struct capture_outcome *outcome = capture->outcome;
    if (!outcome)
        return "the process ended during the launch";
    if (outcome->status)
        return pool_printf(pool, "%s gave %s", capture->origin->call,
                           status_name(pool, outcome->status));
    if (outcome->late_status)
        return pool_printf(pool, "the launch was accepted, and ended with %s",
                           status_name(pool, outcome->late_status));
    return NULL;
}

bool saved_has_output(const struct capture *capture)
{
    return capture->memory.count > 0 && capture->memory.items[0].after.data;
}

static bool find_target(const struct capture *capture, uint64_t word, struct svm_pointer *pointer)
{
    for (size_t i = 0; i < capture->memory.count; i++) {
        const struct capture_memory *target = &capture->memory.items[i];
        if (target->kind == CAPTURE_SVM_ALLOCATION && target->address &&
            word - target->address < target->size) {
            pointer->target = i;
            pointer->target_offset = word - target->address;
            return true;
        }
    }
    return false;
}

/* A 32-bit word can look like an address by chance, so only 64-bit ones are taken for pointers. */
GArray *saved_svm_pointers(struct pool *pool, const struct capture *capture)
{
    GArray *found = pool_keep(pool, g_array_new(FALSE, FALSE, sizeof(struct svm_pointer)),
                              (GDestroyNotify)g_array_unref);
    uint64_t word = 0;
    for (size_t i = 0; capture->origin->pointer_size == sizeof word && i < capture->memory.count;
         i++) {
        const struct capture_memory *memory = &capture->memory.items[i];
        struct svm_pointer pointer = {.memory = i};
        for (; memory->kind == CAPTURE_SVM_ALLOCATION &&
               pointer.offset + sizeof word <= memory->before.size;
             pointer.offset += sizeof word) {
            memcpy(&word, memory->before.data + pointer.offset, sizeof word);
            if (find_target(capture, word, &pointer))
                g_array_append_val(found, pointer);
        }
    }
    return found;
}
