/*
 * Oclgrind's library is loaded in place of the machine's OpenCL, and its log is read afterwards.
 * Uninitialised values get a run of their own, because that check crashes on some kernels.
 */
#include "shimreport/replay/oclgrind.h"

#include "base/files.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_MESSAGES "50000"

static const char *find_library(struct pool *pool)
{
    static const char *const places[] = {"lib/oclgrind", "lib64/oclgrind", "lib", "lib64"};
    g_autofree char *program = g_find_program_in_path("oclgrind");
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    g_autofree char *folder = real ? g_path_get_dirname(real) : NULL;
    for (size_t i = 0; folder && i < COUNT_OF(places); i++) {
        const char *path = pool_printf(pool, "%s/../%s/liboclgrind-rt.so", folder, places[i]);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return path;
    }
    return NULL;
}

/* NULL unless the line opens a message about the kernel. */
static const char *kind_of(struct pool *pool, const char *line)
{
    static const char *const kinds[][2] = {
        {"^Invalid (read|write) of size \\d+ at (\\w+) memory.*",
         "an out-of-bounds \\1 in \\2 memory"},
        {"^(?:Read|Write)-write data race at (\\w+) memory.*", "a data race in \\1 memory"},
        {"^Uninitialized value written to (\\w+) memory.*",
         "an uninitialised value that is written to \\1 memory"},
        {"^Controlflow depends on uninitialized.*", "a branch on an uninitialised value"},
        {"^.*[Uu]ninitialized (address|index).*", "an uninitialised \\1"},
        {"^Work-group divergence detected.*", "a barrier or copy that only some work-items reach"},
        {"^Index \\(\\d+\\) exceeds static array size.*", "an out-of-bounds index into an array"},
        {"^Invalid (read|write) (from|to) (\\S+-only) buffer.*", "a \\1 \\2 a \\3 buffer"},
        {"^Invalid memory (load|store) - .* not aligned.*", "an unaligned \\1"},
        {"^Unaligned address on.*", "an unaligned atomic operation"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(kinds[i][0], G_REGEX_RAW, 0, NULL);
        if (!g_regex_match(pattern, line, 0, NULL))
            continue;
        g_autofree char *kind = g_regex_replace(pattern, line, -1, 0, kinds[i][1], 0, NULL);
        return pool_string(pool, kind);
    }
    return NULL;
}

struct log_reader {
    struct pool *pool;
    struct inspection *inspection;
    GHashTable *kinds; /* by a message's first line, up to its address */
    struct defect defect;
};

static void finish_message(struct log_reader *reader)
{
    struct defect defect = reader->defect;
    reader->defect = (struct defect){0};
    if (!defect.kind)
        return;
    FOR_EACH (struct defect, known, reader->inspection->defects) {
        bool is_same = known->file == defect.file && known->line == defect.line;
        bool is_mirrored = defect.other_file && known->file == defect.other_file &&
                           known->line == defect.other_line;
        if (known->kind == defect.kind && (is_same || is_mirrored)) {
            known->count++;
            return;
        }
    }
    struct defect *added = POOL_NEW(reader->pool, struct defect);
    *added = defect;
    added->count = 1;
    g_ptr_array_add(reader->inspection->defects, added);
}

static void start_message(struct log_reader *reader, char *line)
{
    struct pool *pool = reader->pool;
    char *address = strstr(line, " 0x");
    void *kind = NULL;
    finish_message(reader);
    if (address)
        *address = '\0';
    if (!g_hash_table_lookup_extended(reader->kinds, line, NULL, &kind)) {
        kind = (char *)kind_of(pool, line);
        g_hash_table_insert(reader->kinds, (char *)pool_string(pool, line), kind);
    }
    reader->defect.kind = kind;
    if (strstr(line, "suppressing further errors"))
        reader->inspection->shortfall = "it stopped after " MAX_MESSAGES " messages";
    else if (!kind && !reader->inspection->shortfall)
        reader->inspection->shortfall = pool_printf(pool, "it said \"%.200s\"", line);
}

static void read_detail(struct log_reader *reader, const char *line)
{
    struct defect *defect = &reader->defect;
    const char *item = strstr(line, "Global(");
    const char *file = strstr(line, ") of ");
    if (item && !defect->item) {
        item += strlen("Global");
        defect->item = pool_printf(reader->pool, "%.*s", (int)strcspn(item, " "), item);
    }
    if (!starts_with(line, "\tAt line ") || !file || !g_str_has_suffix(file, ":"))
        return;
    file += strlen(") of ");
    bool is_second = defect->file != NULL;
    *(is_second ? &defect->other_line : &defect->line) =
        (unsigned)strtoul(line + strlen("\tAt line "), NULL, 10);
    *(is_second ? &defect->other_file : &defect->file) =
        pool_printf(reader->pool, "%.*s", (int)strlen(file) - 1, file);
}

static void read_log(struct pool *pool, char *log, struct inspection *inspection)
{
    struct log_reader reader = {pool, inspection, .kinds = pool_table(pool)};
    for (char *line; (line = strsep(&log, "\n"));) {
        if (line[0] == '\t')
            read_detail(&reader, line);
        else if (line[0])
            start_message(&reader, line);
    }
    finish_message(&reader);
}

/* False if the launch did not run to its end. */
static bool inspect_for(struct pool *pool, struct job job, const char *check,
                        struct inspection *inspection)
{
    int log = memfd_create("oclgrind", MFD_CLOEXEC);
    const char *path = pool_printf(pool, "/proc/self/fd/%d", log);
    const char *const variables[] = {
        check, "1", "OCLGRIND_LOG", path, "OCLGRIND_MAX_ERRORS", MAX_MESSAGES,
        /* Limits are not what is being checked. */
        "OCLGRIND_MAX_WGSIZE", "65536", "OCLGRIND_LOCAL_MEM_SIZE", "16777216",
        "OCLGRIND_CONSTANT_MEM_SIZE", "1073741824", "OCLGRIND_GLOBAL_MEM_SIZE", "2147483647", NULL};
    job.variables = variables;
    struct run run = job_run(pool, &job);
    SCOPED_TEXT(text);
    file_read_rest(log, &text);
    close(log);
    read_log(pool, text.data, inspection);
    if (run.failure)
        inspection->shortfall = run.failure;
    return !run.failure;
}

struct inspection oclgrind_inspect(struct pool *pool, struct job job)
{
    static const struct local_device only = {.name = "Oclgrind"};
    job.library = find_library(pool);
    job.device = &only;
    job.launches = 1;
    struct inspection inspection = {job.library != NULL, .defects = pool_list(pool)};
    if (!job.library || !inspect_for(pool, job, "OCLGRIND_DATA_RACES", &inspection))
        return inspection;
    struct inspection second = {.defects = pool_list(pool)};
    inspect_for(pool, job, "OCLGRIND_UNINITIALIZED", &second);
    FOR_EACH (struct defect, defect, second.defects) {
        if (strstr(defect->kind, "uninitialised"))
            g_ptr_array_add(inspection.defects, defect);
    }
    if (second.shortfall && !inspection.shortfall)
        inspection.shortfall =
            pool_printf(pool, "in the check for uninitialised values, %s", second.shortfall);
    return inspection;
}

const char *defect_text(struct pool *pool, const struct capture *capture,
                        const struct defect *defect)
{
    if (!defect->file)
        return defect->kind;
    const char *text = pool_printf(pool, "%s at %s", defect->kind,
                                   program_line(pool, capture, defect->file, defect->line).place);
    bool has_other = defect->other_file &&
                     (defect->other_file != defect->file || defect->other_line != defect->line);
    return has_other
               ? pool_printf(
                     pool, "%s, with %s", text,
                     program_line(pool, capture, defect->other_file, defect->other_line).place)
               : text;
}
