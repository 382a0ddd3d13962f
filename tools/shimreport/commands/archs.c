/* shimreport archs: which GPUs a CUDA binary was built for. */
#include "base/typed.h"
#include "shimreport/analyse/architectures.h"
#include "shimreport/commands/commands.h"
#include "shimreport/format.h"
#include "shimreport/read/gpu_codes.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

/* "8.6", "86", "sm_86" or "compute_90a". 0 for anything else. */
static unsigned parse_capability(char *text)
{
    g_autoptr(GRegex) form = g_regex_new("^(?:sm_?|compute_)?([1-9][0-9]?)[.,]?([0-9])[af]?$",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    typed_trim(text);
    g_autofree char *digits = g_regex_match(form, text, 0, NULL)
                                  ? g_regex_replace(form, text, -1, 0, "\\1\\2", 0, NULL)
                                  : NULL;
    return digits ? (unsigned)g_ascii_strtoull(digits, NULL, 10) : 0;
}

static const char *format_reach(struct pool *pool, const struct gpu_code *code)
{
    unsigned major = code->capability / 10;
    unsigned minor = code->capability % 10;
    if (code->kind == CODE_LTO)
        return "nothing, until it is linked";
    if (code->kind == CODE_PTX && !code->suffix)
        return pool_printf(pool, "%u.%u and newer", major, minor);
    if (code->suffix == 'a' || gpu_is_tegra(code->capability))
        return pool_printf(pool, "%u.%u only", major, minor);
    for (unsigned later = code->capability; later / 10 == major; later++) {
        if (gpu_is_tegra(later))
            return pool_printf(pool, "%u.%u to %u.x, but not %u.%u (Tegra)", major, minor, major,
                               major, later % 10);
    }
    return pool_printf(pool, "%u.%u to %u.x", major, minor, major);
}

static const char *format_verdict(struct pool *pool, struct coverage coverage, unsigned capability)
{
    const char *device = pool_printf(pool, "%u.%u", capability / 10, capability % 10);
    if (coverage.runnable == 0)
        return pool_printf(pool, "It does not run on %s. %s", device,
                           advice_to_build_for(pool, capability));
    if (coverage.runnable < coverage.parts)
        return pool_printf(
            pool, "%zu of its %zu parts have code for %s. A kernel from any other fails there.",
            coverage.runnable, coverage.parts, device);
    return pool_printf(pool, "It runs on %s%s.", device,
                       coverage.by_ptx
                           ? ", from PTX, which needs a driver as new as the toolkit that built it"
                           : "");
}

static void print_text(struct pool *pool, const char *path, const GArray *codes,
                       unsigned capability)
{
    static const char *const kinds[] = {
        [CODE_PTX] = "PTX", [CODE_CUBIN] = "machine code", [CODE_LTO] = "LTO"};
    struct terminal terminal = terminal_for(stdout);
    const GArray *distinct = codes_distinct(pool, codes);
    GPtrArray *cells = pool_list(pool);
    ADD_ROW(cells, "code", "kind", "size", "runs on", "");
    for (guint i = 0; i < distinct->len; i++) {
        const struct gpu_code *code = &g_array_index(distinct, struct gpu_code, i);
        char name[GPU_CODE_NAME];
        ADD_ROW(cells, pool_string(pool, gpu_code_name(code, name)), kinds[code->kind],
                format_bytes(pool, code->size), format_reach(pool, code),
                code->is_debug ? "debug build (-G)" : "");
    }
    terminal_line(&terminal, STYLE_BOLD, "", path);
    terminal_table(&terminal, "llrll", cells);
    if (capability)
        terminal_paragraph(&terminal, STYLE_PLAIN, "",
                           format_verdict(pool, codes_coverage(codes, capability), capability));
}

static json_t *json_of_file(struct pool *pool, const char *path, const GArray *codes,
                            unsigned capability)
{
    const GArray *distinct = codes_distinct(pool, codes);
    struct coverage coverage = codes_coverage(codes, capability);
    json_t *list = json_array();
    for (guint i = 0; i < distinct->len; i++) {
        const struct gpu_code *code = &g_array_index(distinct, struct gpu_code, i);
        char name[GPU_CODE_NAME];
        json_array_append_new(list,
                              json_pack("{ss sb sI}", "name", gpu_code_name(code, name), "debug",
                                        code->is_debug, "bytes", (json_int_t)code->size));
    }
    return json_pack("{ss so sI so}", "file", pool_string(pool, path), "code", list, "parts",
                     (json_int_t)coverage.parts, "runnable_parts",
                     capability ? json_integer((json_int_t)coverage.runnable) : json_null());
}

static int describe_files(char **paths, unsigned capability, bool as_json)
{
    struct pool *pool = pool_new();
    json_t *files = json_array();
    int status = STATUS_FINE;
    for (; *paths; paths++) {
        GArray *codes = gpu_codes_new(pool);
        const char *problem = gpu_codes_read(*paths, codes);
        if (problem) {
            print_error("%s: %s", *paths, problem);
            status = STATUS_TROUBLE;
        } else if (as_json) {
            json_array_append_new(files, json_of_file(pool, *paths, codes, capability));
        } else {
            print_text(pool, *paths, codes, capability);
        }
    }
    if (as_json)
        json_print(json_pack("{si sO}", "schema", 1, "files", files), stdout);
    json_decref(files);
    pool_free(pool);
    return status;
}

int command_archs(int count, char **arguments)
{
    g_autofree char *device = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"device", 'd', 0, G_OPTION_ARG_FILENAME, &device,
         "Say whether it runs on this compute capability", "8.6"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    GOptionContext *context = g_option_context_new("FILE...");
    g_option_context_set_summary(
        context, "Lists the GPU code in a CUDA program, library, object or fat binary.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!parse_options(context, &count, &arguments))
        return STATUS_TROUBLE;
    unsigned capability = device ? parse_capability(device) : 0;
    if (device && !capability)
        print_error("--device takes a compute capability such as 8.6, not \"%s\"", device);
    else if (count < 2)
        print_error("archs needs a file");
    else
        return describe_files(arguments + 1, capability, as_json);
    return STATUS_TROUBLE;
}
