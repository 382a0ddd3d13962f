/*
 * A file comes with no device to say which #if branches it takes. So it is preprocessed for each of
 * a few usual kinds of device, and every different result is folded. A wrong guess does no harm,
 * because the shim uses a folded kernel only if it matches the code on the board.
 */
#include "base/files.h"
#include "base/spawn.h"
#include "clc/includes.h"
#include "clc/layout.h"
#include "clc/options.h"
#include "clc/preprocess.h"
#include "formats/fold.h"
#include "shimreport/commands/commands.h"
#include "shimreport/commands/fold_job.h"
#include "shimreport/render/terminal.h"

#include <errno.h>
#include <unistd.h>

#define EVERY_DEVICE                                                                               \
    "#define cl_khr_byte_addressable_store 1\n"                                                    \
    "#define cl_khr_global_int32_base_atomics 1\n#define cl_khr_global_int32_extended_atomics 1\n" \
    "#define cl_khr_local_int32_base_atomics 1\n#define cl_khr_local_int32_extended_atomics 1\n"
#define HALVES "#define cl_khr_fp16 1\n"
#define DOUBLES "#define cl_khr_fp64 1\n"

static const int versions[] = {110, 120, 200, 300};
static const char *const extensions[] = {"", HALVES, DOUBLES, HALVES DOUBLES};

struct file_work {
    struct arena arena;   /* for the file */
    struct arena scratch; /* for one kind of device */
    struct fold_job *job;
    const char *path;
    const char *options;
    const char *standard;
    const char *source; /* with its headers */
    int version;
    const char *extensions;
};

static void read_source(void *context)
{
    struct file_work *work = context;
    struct arena *arena = &work->arena;
    errno = 0;
    const char *text = file_read_into(arena, work->path, NULL);
    if (!text)
        arena_fail(arena, "%s", errno ? g_strerror(errno) : "it is not plain text");
    source_check_size(arena, text);
    const char *beside = arena_printf(arena, "%s -I \"%.*s.\"", work->options,
                                      (int)(base_name(work->path) - work->path), work->path);
    char *folder = getcwd(arena_alloc(arena, PATH_MAX), PATH_MAX);
    work->source =
        includes_flatten(arena, source_tree_read(arena, text, beside, folder, &headers_on_disk));
    work->standard = options_standard(options_split(arena, work->options));
}

static const char *ask_tool(struct arena *arena, const char *probe, void *context)
{
    struct file_work *work = context;
    bool is_relaxed = strstr(work->options, "-cl-fast-relaxed-math");
    const char *input = arena_printf(
        arena, "#define __OPENCL_VERSION__ %d\n" EVERY_DEVICE "%s%s%s%s", work->version,
        work->extensions, is_relaxed ? "#define __FAST_RELAXED_MATH__ 1\n" : "",
        options_as_directives(arena, options_split(arena, work->options)), probe);
    struct text names = {0};
    spawn_and_wait((const char *[]){work->job->tool, FOLD_PROBE, work->standard, NULL}, input,
                   FOLD_SECONDS_EACH, &names);
    const char *answer = arena_adopt(arena, &names);
    if (!answer || !*answer)
        arena_fail(arena, "clang cannot read its directives with these options");
    return answer;
}

static void fold_for_device(void *context)
{
    struct file_work *work = context;
    struct arena *arena = &work->scratch;
    struct preprocessed code =
        preprocess(arena, work->source, work->options, (struct compiler){ask_tool, work});
    fold_program(work->job, layout_of(arena, code.tokens, LAYOUT_NUMBERED), work->standard,
                 work->path);
}

static bool mentions(const struct file_work *work, const char *word)
{
    return strstr(work->source, word) || strstr(work->options, word);
}

/* An #error for some devices is no fault. False if there was none that it suits. */
static bool fold_for_each_device(struct file_work *work)
{
    size_t version_count = mentions(work, "__OPENCL_VERSION__") ? COUNT_OF(versions) : 1;
    size_t extension_count = mentions(work, "cl_khr_fp") ? COUNT_OF(extensions) : 1;
    bool suits_one = false;
    for (size_t i = 0; i < version_count * extension_count; i++) {
        work->version = versions[i / extension_count];
        work->extensions = extensions[i % extension_count];
        if (arena_try(&work->scratch, fold_for_device, work))
            suits_one = true;
        else
            g_strlcpy(work->arena.problem, work->scratch.problem, sizeof work->arena.problem);
        arena_free(&work->scratch);
    }
    return suits_one;
}

void fold_file(struct fold_job *job, const char *path, const char *options)
{
    struct file_work work = {.job = job, .path = path, .options = options};
    if (!arena_try(&work.arena, read_source, &work) || !fold_for_each_device(&work)) {
        print_error("%s: %s", path, work.arena.problem);
        job->has_failed = true;
    }
    arena_free(&work.arena);
}
