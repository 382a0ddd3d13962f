#include "opencl/compile/folding.h"

#include "base/files.h"
#include "base/spawn.h"
#include "runtime/cache.h"
#include "runtime/modules.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>
#include <unistd.h>

static const char *find_tool(struct arena *arena)
{
    static const char *const places[] = {"", "../libexec/", "../../libexec/"};
    if (*settings.fold)
        return same_word(settings.fold, "off") || settings.fold[0] != '/' ? NULL : settings.fold;
    struct text own = {0};
    file_mapped_at(&own, module_self()->start);
    text_truncate(&own, (size_t)(base_name(text_string(&own)) - text_string(&own)));
    const char *folder = arena_adopt(arena, &own);
    for (size_t i = 0; folder && *folder && i < COUNT_OF(places); i++) {
        const char *tool = arena_printf(arena, "%s%s" FOLD_TOOL, folder, places[i]);
        if (access(tool, X_OK) == 0)
            return tool;
    }
    return NULL;
}

static void ask_tool(const char *const *command, const struct stat *tool, const char *code,
                     struct text *answer)
{
    SCOPED_TEXT(key);
    text_printf(&key, "%lld.%09ld %lld\n", (long long)tool->st_mtim.tv_sec, tool->st_mtim.tv_nsec,
                (long long)tool->st_size);
    for (const char *const *word = command; *word; word++)
        text_printf(&key, "%s\n", *word);
    text_printf(&key, "\n%s", code);
    if (cache_load("fold", &key, answer))
        return;
    spawn_and_wait(command, code, (unsigned)settings.fold_seconds, answer);
    if (strstr(text_string(answer), FOLD_ENDING) || starts_with(text_string(answer), FOLD_DECLINED))
        cache_store("fold", &key, answer);
}

const char *fold_with_tool(struct arena *arena, const char *kernel, const char *code,
                           const char *standard)
{
    const char *command[] = {find_tool(arena), kernel, standard, NULL};
    struct stat status;
    if (!command[0] || stat(command[0], &status) != 0)
        return NULL;
    struct text answer = {0};
    ask_tool(command, &status, code, &answer);
    const char *kept = arena_adopt(arena, &answer);
    return kept ? kept : "";
}

void fold_defer(const char *kernel, uint64_t fingerprint, const char *code, const char *standard)
{
    struct trace_code model = {TRACE_HEAD(TRACE_CODE, trace_code), fold_identity(kernel, code),
                               fingerprint, trace_text_of(TRACE_KERNEL, kernel),
                               .standard = trace_text(standard)};
    for (size_t left = strlen(code); left > 0; model.part++) {
        size_t length = MIN(left, TRACE_MAX_TEXT);
        model.text = trace_bytes_of(TRACE_CODE, code, length, NULL);
        trace_intern(&model.head, sizeof model, NULL);
        code += length;
        left -= length;
    }
}
