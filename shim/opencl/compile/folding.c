#include "opencl/compile/folding.h"

#include "base/files.h"
#include "base/shortages.h"
#include "opencl/compile/fold_process.h"
#include "runtime/cache.h"
#include "runtime/modules.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>
#include <unistd.h>

/* `error` is set if a shortage kept it from looking. */
static const char *find_tool(struct arena *arena, int *error)
{
    static const char *const places[] = {"", "../libexec/", "../../libexec/"};
    if (*settings.fold)
        return same_word(settings.fold, "off") || settings.fold[0] != '/' ? NULL : settings.fold;
    struct text own = {0};
    file_mapped_at(&own, module_self()->start);
    if (own.length == 0 && shortage_name(errno))
        *error = errno;
    text_truncate(&own, (size_t)(base_name(text_string(&own)) - text_string(&own)));
    const char *folder = arena_adopt(arena, &own);
    for (size_t i = 0; folder && *folder && i < COUNT_OF(places); i++) {
        const char *tool = arena_printf(arena, "%s%s" FOLD_TOOL, folder, places[i]);
        if (access(tool, X_OK) == 0)
            return tool;
    }
    return NULL;
}

static const char *cache_key(struct arena *arena, const char *const *command,
                             const struct stat *tool, const char *code)
{
    const char *key = arena_printf(arena, "%lld.%09ld %lld\n", (long long)tool->st_mtim.tv_sec,
                                   tool->st_mtim.tv_nsec, (long long)tool->st_size);
    for (const char *const *word = command; *word; word++)
        key = arena_printf(arena, "%s%s\n", key, *word);
    return arena_printf(arena, "%s\n%s", key, code);
}

/* For reading only. */
static struct text view_of(const char *string)
{
    return (struct text){.data = (char *)string, .length = strlen(string)};
}

struct fold_answer fold_with_tool(struct arena *arena, const char *kernel, const char *code,
                                  const char *standard)
{
    int error = 0;
    const char *command[] = {find_tool(arena, &error), kernel, standard, NULL};
    struct stat status;
    if (!command[0] || stat(command[0], &status) != 0)
        return error ? fold_process_obstacle(arena, error) : (struct fold_answer){0};
    const struct text key = view_of(cache_key(arena, command, &status, code));
    struct text cached = {0};
    bool is_cached = cache_load("fold", &key, &cached);
    struct fold_answer answer = {.text = arena_adopt(arena, &cached)};
    if (is_cached && answer.text)
        return answer;
    answer = fold_process_run(arena, command, code);
    const struct text printed = view_of(answer.text ? answer.text : "");
    if (strstr(printed.data, FOLD_ENDING) || starts_with(printed.data, FOLD_DECLINED))
        cache_store("fold", &key, &printed);
    return answer;
}

void fold_defer(const char *kernel, uint64_t fingerprint, const char *code, const char *standard)
{
    struct trace_code model = {
        TRACE_HEAD(TRACE_CODE, trace_code), fold_identity(kernel ? kernel : "", code), fingerprint,
        trace_text_of(TRACE_KERNEL, kernel), .standard = trace_text(standard)};
    for (size_t left = strlen(code); left > 0; model.part++) {
        size_t length = MIN(left, TRACE_MAX_TEXT);
        model.text = trace_bytes_of(TRACE_CODE, code, length, NULL);
        trace_intern(&model.head, sizeof model, NULL);
        code += length;
        left -= length;
    }
}
