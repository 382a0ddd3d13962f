#include "shimreport/read/binary.h"

#include "base/base.h"
#include "shimreport/read/demangle.h"
#include "shimreport/read/spans.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

/* libdw's own lookups scan lists, and need a table that clang does not write, so we index. */
struct binary {
    struct pool *pool;
    Dwfl_Callbacks callbacks;
    char *debug_path;
    const char *path;
    Dwfl_Module *module;
    GArray *symbols;
    GArray *units;
    Dwarf_Addr bias;
};

struct unit {
    Dwarf_Die die;
    GArray *functions; /* NULL until needed */
};

static void end_session(void *session)
{
    dwfl_end(session);
}

static Dwfl_Module *load(struct binary *binary, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    Dwfl *session = pool_keep(binary->pool, dwfl_begin(&binary->callbacks), end_session);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    return module && dwfl_report_end(session, NULL, NULL) == 0 ? module : NULL;
}

static bool is_the_same(Dwfl_Module *module, const char *path, const struct trace_module *identity)
{
    const unsigned char *id;
    GElf_Addr unused;
    struct stat status;
    if (!module)
        return false;
    if (identity->build_id_size == 0)
        return stat(path, &status) == 0 && (uint64_t)status.st_size == identity->file_size &&
               (uint64_t)status.st_mtime == identity->modified_unix_s;
    return identity->build_id_size <= sizeof identity->build_id &&
           dwfl_module_getelf(module, &unused) &&
           dwfl_module_build_id(module, &id, &unused) == (int)identity->build_id_size &&
           memcmp(id, identity->build_id, identity->build_id_size) == 0;
}

static char *debug_file_of(const char *root, const struct trace_module *identity)
{
    GString *path = g_string_new(root);
    g_string_append(path, "/usr/lib/debug/.build-id/");
    for (size_t i = 0; i < MIN(identity->build_id_size, sizeof identity->build_id); i++)
        g_string_append_printf(path, i == 0 ? "%02x/" : "%02x", identity->build_id[i]);
    return g_string_free(g_string_append(path, ".debug"), FALSE);
}

static void add_ranges(GArray *spans, Dwarf_Die *die, const void *value)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        spans_add(spans, start, end, value);
}

static void index_binary(struct binary *binary)
{
    binary->symbols = spans_new(binary->pool);
    for (int i = dwfl_module_getsymtab(binary->module); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            spans_add(binary->symbols, address, address + symbol.st_size, name);
    }
    spans_sort(binary->symbols);
    binary->units = spans_new(binary->pool);
    for (Dwarf_Die *die = NULL; (die = dwfl_module_nextcu(binary->module, die, &binary->bias));) {
        struct unit *unit = POOL_NEW(binary->pool, struct unit);
        unit->die = *die;
        add_ranges(binary->units, die, unit);
    }
    spans_sort(binary->units);
}

/* Every stack ends in the C library, whose debug file takes longer to unpack than all else here. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    if (path && g_str_has_prefix(base_name(path), "libc.so"))
        return -1;
    return dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum, found);
}

struct binary *binary_open(struct report *report, const char *sysroot, const char *path,
                           const struct trace_module *identity)
{
    struct binary *binary = POOL_NEW(report->pool, struct binary);
    const char *root = sysroot ? sysroot : "";
    binary->pool = report->pool;
    binary->debug_path = pool_keep(
        report->pool, g_strdup_printf(":.debug:%s/usr/lib/debug:/usr/lib/debug", root), g_free);
    binary->callbacks = (Dwfl_Callbacks){.find_debuginfo = find_debug_file,
                                         .section_address = dwfl_offline_section_address,
                                         .debuginfo_path = &binary->debug_path};
    g_auto(GStrv) places = g_memdup2(
        (char *[]){g_strconcat(root, path, NULL), g_strconcat(root, "/", base_name(path), NULL),
                   debug_file_of(root, identity), g_strdup(path), NULL},
        5 * sizeof(char *));
    for (char **place = places; *place; place++) {
        binary->module = load(binary, *place);
        if (is_the_same(binary->module, *place, identity)) {
            binary->path = pool_keep(report->pool, g_strdup(*place), g_free);
            index_binary(binary);
            return binary;
        }
    }
    if (g_file_test(places[0], G_FILE_TEST_EXISTS))
        report_warn(report, "%s has changed since the trace was made, so its frames have no names.",
                    places[0]);
    else if (path[0] == '/')
        report_warn(report,
                    "%s was not found, so its frames have no names. If the trace is from "
                    "another machine, give a copy of its files with --sysroot.",
                    places[0]);
    return NULL;
}

const char *binary_path(const struct binary *binary)
{
    return binary->path;
}

static int index_function(Dwarf_Die *die, void *context)
{
    struct binary *binary = ((void **)context)[0];
    struct unit *unit = ((void **)context)[1];
    if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
        add_ranges(unit->functions, die,
                   pool_keep(binary->pool, g_memdup2(die, sizeof *die), g_free));
    return DWARF_CB_OK;
}

static const Dwarf_Die *function_at(struct binary *binary, struct unit *unit, Dwarf_Addr address)
{
    if (!unit->functions) {
        unit->functions = spans_new(binary->pool);
        dwarf_getfuncs(&unit->die, index_function, (void *[]){binary, unit}, 0);
        spans_sort(unit->functions);
    }
    return spans_find(unit->functions, address);
}

/* The function, then each call inlined at the address, outermost first. */
static void list_scopes(Dwarf_Die scope, Dwarf_Addr address, GArray *scopes)
{
    g_array_append_val(scopes, scope);
    for (int lost = dwarf_child(&scope, &scope); !lost;) {
        if (dwarf_haspc(&scope, address) <= 0) {
            lost = dwarf_siblingof(&scope, &scope);
            continue;
        }
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            g_array_append_val(scopes, scope);
        lost = dwarf_child(&scope, &scope);
    }
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static const char *full_path(struct binary *binary, struct unit *unit, const char *file)
{
    const char *folder = string_of(&unit->die, DW_AT_comp_dir);
    if (file && file[0] != '/' && folder && folder[0] == '/')
        return pool_printf(binary->pool, "%s/%s", folder, file);
    return pool_string(binary->pool, file);
}

static void set_to_caller(struct binary *binary, struct unit *unit, Dwarf_Die *inlined,
                          struct frame *frame)
{
    Dwarf_Files *files;
    bool has_files = dwarf_getsrcfiles(&unit->die, &files, NULL) == 0;
    frame->line = (unsigned)number_of(inlined, DW_AT_call_line);
    frame->file = full_path(
        binary, unit,
        has_files ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL) : NULL);
}

void binary_describe(struct binary *binary, struct frame frame, GArray *frames)
{
    const char *symbol = spans_find(binary->symbols, frame.address);
    Dwarf_Addr address = frame.address - binary->bias;
    struct unit *unit = (struct unit *)spans_find(binary->units, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame.file = full_path(binary, unit, dwarf_linesrc(line, NULL, NULL));
        frame.line = (unsigned)number;
    }
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    const Dwarf_Die *function = unit ? function_at(binary, unit, address) : NULL;
    if (function)
        list_scopes(*function, address, scopes);
    for (guint i = scopes->len; i-- > 0;) {
        Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
        const char *name = string_of(scope, DW_AT_linkage_name);
        if (!name)
            name = i == 0 && is_mangled(symbol) ? symbol : string_of(scope, DW_AT_name);
        frame.function = demangle(binary->pool, name);
        frame.is_inlined = i > 0;
        g_array_append_val(frames, frame);
        if (frame.is_inlined)
            set_to_caller(binary, unit, scope, &frame);
    }
    frame.function = demangle(binary->pool, symbol);
    if (!function)
        g_array_append_val(frames, frame);
}
