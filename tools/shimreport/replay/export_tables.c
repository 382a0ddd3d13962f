#include "shimreport/replay/export_tables.h"

#include "shimreport/replay/stage.h"

#include <inttypes.h>

enum {
    LONGEST_C99_STRING = 4095
};

const char *export_add(struct export *export, const char *name, const void *data, size_t size)
{
    struct export_file *file = POOL_NEW(export->pool, struct export_file);
    *file = (struct export_file){name, data, size};
    g_ptr_array_add(export->files, file);
    return name;
}

/* Any text, as a C expression. A question mark is escaped, since it could start a trigraph. */
static const char *literal(struct pool *pool, const char *text)
{
    if (!text)
        return "NULL";
    bool is_long = strlen(text) > LONGEST_C99_STRING;
    g_autoptr(GString) code = g_string_new(is_long ? "(const char[]){" : "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (is_long)
            g_string_append_printf(code, "'\\%03o',%s", *at, code->len % 12 ? "" : "\n");
        else if (g_ascii_isprint(*at) && !strchr("\"\\?", *at))
            g_string_append_c(code, (char)*at);
        else
            g_string_append_printf(code, "\\%03o", *at);
    }
    return pool_printf(pool, "%s%s", code->str, is_long ? "0}" : "\"");
}

/* Adds a file, and returns its name as a C expression. */
static const char *data_file(struct export *export, const char *stem, size_t number,
                             const void *data, size_t size)
{
    const char *name = pool_printf(export->pool, "%s-%zu.bin", stem, number);
    return literal(export->pool, data ? export_add(export, name, data, size) : NULL);
}

static const char *sizes(struct pool *pool, const uint64_t *values)
{
    return values ? pool_printf(pool, "(const size_t[]){%" PRIu64 "u, %" PRIu64 "u, %" PRIu64 "u}",
                                values[0], values[1], values[2])
                  : "NULL";
}

static bool is_compile_only(const struct export *export)
{
    return strcmp(export->capture->origin->call, "clCompileProgram") == 0;
}

unsigned export_opencl_version(const struct export *export)
{
    unsigned version = export->parts.link_options || is_compile_only(export) ? 120 : 110;
    for (size_t i = 0; i < export->capture->memory.count; i++) {
        const struct capture_memory *memory = &export->capture->memory.items[i];
        bool is_old_image = memory->image_type == CL_MEM_OBJECT_IMAGE2D ||
                            (memory->image_type == CL_MEM_OBJECT_IMAGE3D && memory->region[2] > 1);
        if (memory->kind == CAPTURE_IMAGE && (memory->has_parent || !is_old_image))
            version = MAX(version, 120);
        if (memory->kind == CAPTURE_SVM_ALLOCATION)
            version = 200;
    }
    for (size_t i = 0; i < export->parts.unit_count; i++) {
        if (!export->parts.units[i].text && export->parts.units[i].il.data)
            version = 210;
    }
    return version;
}

static void write_units(struct export *export, GString *code)
{
    struct pool *pool = export->pool;
    g_string_append(code, "static const struct unit units[] = {\n");
    for (size_t i = 0; i < export->parts.unit_count; i++) {
        const struct capture_unit *unit = &export->parts.units[i];
        const char *form = "BINARY";
        const char *suffix = "bin";
        struct capture_bytes bytes = unit->binary;
        if (unit->text) {
            form = "SOURCE";
            suffix = "cl";
            bytes = (struct capture_bytes){(const unsigned char *)unit->text, strlen(unit->text)};
        } else if (unit->il.data) {
            form = "IL";
            suffix = "spv";
            bytes = unit->il;
        }
        const char *name = i ? pool_printf(pool, "kernel-%zu.%s", i, suffix)
                             : pool_printf(pool, "kernel.%s", suffix);
        g_string_append_printf(code, "    {\"%s\", %s, %s},\n",
                               export_add(export, name, bytes.data, bytes.size), form,
                               literal(pool, unit->options));
    }
    g_string_append(code, "    {.file = NULL},\n};\n\n");
}

static void write_memory(struct export *export, GString *code)
{
    static const char *const kinds[] = {[CAPTURE_BUFFER] = "BUFFER",
                                        [CAPTURE_SUB_BUFFER] = "SUB_BUFFER",
                                        [CAPTURE_IMAGE] = "IMAGE",
                                        [CAPTURE_SVM_ALLOCATION] = "SVM"};
    g_string_append(code, "static struct memory memory[] = {\n");
    for (size_t i = 0; i < export->capture->memory.count; i++) {
        const struct capture_memory *memory = &export->capture->memory.items[i];
        cl_image_desc shape = image_description(memory);
        g_string_append_printf(code,
                               "    {.kind = %s, .flags = %u, .size = %" PRIu64 "u, .file = %s",
                               kinds[memory->kind], (unsigned)access_flags(memory), memory->size,
                               data_file(export, "input", i, memory->before.data, memory->size));
        if (memory->has_parent)
            g_string_append_printf(code,
                                   ",\n     .parent = &memory[%" PRIu64 "], .origin = %" PRIu64 "u",
                                   memory->parent, memory->origin);
        if (memory->kind == CAPTURE_IMAGE)
            g_string_append_printf(
                code,
                ",\n     .type = 0x%X, .format = {0x%X, 0x%X}, .row_pitch = %zuu, .region = %s",
                shape.image_type, (unsigned)memory->channel_order, (unsigned)memory->channel_type,
                shape.image_row_pitch, sizes(export->pool, memory->region));
        g_string_append(code, "},\n");
    }
    g_string_append(code, "    {.kind = END},\n};\n\n");
}

static const char *argument_fields(struct pool *pool, const struct capture_argument *argument)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (size_t i = 0; i < argument->value.size; i++)
        g_string_append_printf(bytes, "%s0x%02X",
                               i == 0   ? ""
                               : i % 16 ? ", "
                                        : ",\n         ",
                               argument->value.data[i]);
    switch (argument->kind) {
    case CAPTURE_VALUE:
        return pool_printf(pool, "VALUE, .size = %" PRIu64 ", .value = (const unsigned char[]){%s}",
                           argument->value.size, bytes->len ? bytes->str : "0");
    case CAPTURE_LOCAL:
        return pool_printf(pool, "LOCAL, .size = %" PRIu64 "u", argument->size);
    case CAPTURE_NULL:
        return "NULL_BUFFER";
    case CAPTURE_MEMORY:
    case CAPTURE_SVM_POINTER:
        return pool_printf(pool, "MEMORY, .memory = &memory[%" PRIu64 "], .offset = %" PRIu64 "u",
                           argument->memory, argument->offset);
    case CAPTURE_SAMPLER:
        return pool_printf(pool, "SAMPLER, .sampler = {%u, 0x%X, 0x%X}",
                           (unsigned)argument->normalized_coordinates,
                           (unsigned)argument->addressing_mode, (unsigned)argument->filter_mode);
    default:
        return "UNSET";
    }
}

static void write_arguments(const struct export *export, GString *code)
{
    g_string_append(code, "static const struct argument arguments[] = {\n");
    for (size_t i = 0; i < export->capture->arguments.count; i++) {
        const struct capture_argument *argument = &export->capture->arguments.items[i];
        g_string_append_printf(code, "    {.kind = %s%s},\n",
                               argument_fields(export->pool, argument),
                               argument->may_be_null ? ", .may_be_null = 1" : "");
    }
    g_string_append(code, "    {.kind = END},\n};\n\n");
}

static void write_pointers(const struct export *export, GString *code)
{
    const GArray *pointers = saved_svm_pointers(export->pool, export->capture);
    if (export_opencl_version(export) < 200)
        return;
    g_string_append(code, "static const struct pointer pointers[] = {\n");
    for (guint i = 0; i < pointers->len; i++) {
        struct svm_pointer at = g_array_index(pointers, struct svm_pointer, i);
        g_string_append_printf(code, "    {&memory[%zu], %zuu, &memory[%zu], %zuu},\n", at.memory,
                               at.offset, at.target, at.target_offset);
    }
    g_string_append(code, "    {.memory = NULL},\n};\n\n");
}

/* SVM memory with pointers in it differs from run to run, as its address does. */
bool export_compares(const struct export *export, const struct region *region)
{
    const GArray *pointers = saved_svm_pointers(export->pool, export->capture);
    for (guint i = 0; i < pointers->len; i++) {
        struct svm_pointer at = g_array_index(pointers, struct svm_pointer, i);
        if (at.memory == region->memory && at.offset - region->offset < region->size)
            return false;
    }
    return region_can_be_judged(region, export->check->uses_floats);
}

static void write_results(struct export *export, GString *code)
{
    const struct check *check = export->check;
    const struct comparison *reference = &check->reference;
    const GPtrArray *regions = reference->expected ? check->regions : pool_list(export->pool);
    size_t number = 0;
    g_string_append(code, "static const struct result results[] = {\n");
    FOR_EACH (struct region, region, regions) {
        const struct element_type *type = &region->type;
        struct arrays arrays = region_arrays(region, reference);
        bool may_round = type->certainty == TYPE_NORMALISED || check->uses_floats;
        if (!export_compares(export, region))
            continue;
        g_string_append_printf(
            code,
            "    {.argument = %d, .memory = &memory[%zu], .offset = %zuu, .file = %s,\n"
            "     .other_file = %s, .layout = %s, .is_assumed = %d,\n"
            "     .steps = %d, .ulp = %" PRIu64 "u, .half_ulp = %" PRIu64 "u, .slack = %a},\n",
            region->argument, region->memory, region->offset,
            data_file(export, "expected", number, arrays.expected, arrays.size),
            data_file(export, "unfused", number, arrays.alternative, arrays.size),
            literal(export->pool, type->layout), type->certainty >= TYPE_ASSUMED, may_round,
            reference->tolerance, half_tolerance(reference->tolerance),
            elements_slack(type, arrays, reference->tolerance));
        number++;
    }
    g_string_append(code, "    {.file = NULL},\n};\n\n");
}

void export_write_tables(struct export *export, GString *code)
{
    struct pool *pool = export->pool;
    const struct capture_launch *launch = export->capture->launch;
    g_autofree char *device = g_strstrip(g_strdup(text_or_empty(export->capture->device->name)));
    g_string_append_printf(
        code,
        "static const struct launch launch = {\n    .device = %s,\n    .link_options = %s,\n"
        "    .is_compile_only = %d,\n    .is_inconclusive = %d,\n",
        literal(pool, device), literal(pool, export->parts.link_options), is_compile_only(export),
        export->is_inconclusive);
    if (launch)
        g_string_append_printf(code,
                               "    .kernel = %s,\n    .dimensions = %u,\n    .offset = %s,\n    "
                               ".global = %s,\n    .local = %s,\n",
                               literal(pool, launch->kernel), (unsigned)launch->dimensions,
                               sizes(pool, launch->has_offset ? launch->offset : NULL),
                               sizes(pool, export->parts.global), sizes(pool, export->parts.local));
    g_string_append(code, "};\n\n");
    write_units(export, code);
    write_memory(export, code);
    write_arguments(export, code);
    write_pointers(export, code);
    write_results(export, code);
}
