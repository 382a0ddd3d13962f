#include "shimreport/doctor/icd_files.h"

#include "base/files.h"
#include "base/typed.h"
#include "shimreport/doctor/libraries.h"

#define USUAL_FOLDER "/etc/OpenCL/vendors"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The first line that has more than a comment, as its writer meant it. */
static char *library_in(const char *contents)
{
    size_t mark = starts_with(contents, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_auto(GStrv) lines = g_strsplit(contents + mark, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (*typed_trim(*line) && **line != '#')
            return g_strdup(*line);
    }
    return g_strdup("");
}

/* PowerShell writes UTF-16. */
static char *library_in_utf16(const struct text *contents)
{
    if (!starts_with(text_string(contents), "\xff\xfe"))
        return NULL;
    const gunichar2 *units = (const void *)(contents->data + 2);
    g_autofree char *text =
        g_utf16_to_utf8(units, (glong)contents->length / 2 - 1, NULL, NULL, NULL);
    return text ? library_in(text) : NULL;
}

static void add_file(struct pool *pool, GPtrArray *icds, const char *path)
{
    SCOPED_TEXT(contents);
    struct icd *icd = POOL_NEW(pool, struct icd);
    icd->error = file_read(path, &contents, NULL) ? 0 : errno;
    icd->file = pool_keep(pool, g_strdup(path), g_free);
    const char *text = text_string(&contents);
    icd->library = pool_keep(pool, library_in_utf16(&contents) ?: library_in(text), g_free);
    icd->is_untidy =
        !starts_with(text, icd->library) || strcspn(text, "\n") != strlen(icd->library);
    g_ptr_array_add(icds, icd);
}

static void add_folder(struct pool *pool, GPtrArray *icds, const char *folder)
{
    glob_t files;
    if (is_closed(folder))
        add_file(pool, icds, folder);
    if (!file_find(folder, "*.icd", &files))
        return;
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_file(pool, icds, files.gl_pathv[i]);
    globfree(&files);
}

static const char *variable_or(const char *variable, const char *usual)
{
    const char *value = g_getenv(variable);
    return value && *value ? value : usual;
}

/* By the rules of ocl-icd, the loader that most systems have. */
struct icds icds_read(struct pool *pool)
{
    const char *usual = variable_or("OPENCL_VENDOR_PATH", USUAL_FOLDER);
    const char *choice = variable_or(ICD_VARIABLE, usual);
    struct icds icds = {NULL, pool_list(pool), pool_list(pool)};
    if (choice == usual || g_file_test(choice, G_FILE_TEST_IS_DIR)) {
        icds.folder = choice;
        add_folder(pool, icds.chosen, choice);
    } else if (g_str_has_suffix(choice, ".icd")) {
        g_autofree char *named = g_build_filename(usual, choice, NULL);
        bool is_there = !strchr(choice, '/') && g_file_test(named, G_FILE_TEST_EXISTS);
        add_file(pool, icds.chosen, is_there ? named : choice);
    } else {
        struct icd *icd = POOL_NEW(pool, struct icd);
        icd->library = choice;
        g_ptr_array_add(icds.chosen, icd);
    }
    if (strcmp(choice, USUAL_FOLDER) != 0)
        add_folder(pool, icds.hidden, USUAL_FOLDER);
    return icds;
}
