/*
 * Compilers word their logs in many ways, so this looks only for the names in the lines that speak
 * of an error. A feature is blamed only if such a line names it and the device also lacks it.
 */
#include "clc/build_failure.h"

#include <fnmatch.h>
#include <stdio.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SPACES " \t\r\n"

/* Each has patterns for the names that belong to it. The first row that fits counts. */
static const struct feature {
    enum lack_kind kind;
    const char *patterns[6];
    const char *extension;
    const char *feature;
    const char *instead;
} features[] = {
    {LACK_EXTENSION,
     {"cl_khr_fp64", "double", "double[0-9]*", "convert_double*", "as_double*"},
     "cl_khr_fp64",
     "doubles",
     "float"},
    {LACK_EXTENSION,
     {"cl_khr_fp16", "half", "half[0-9]*", "convert_half*", "as_half*"},
     "cl_khr_fp16",
     "arithmetic on halves",
     "float, with vload_half and vstore_half for the data,"},
    {LACK_BUILT_IN, .patterns = {"atomic_fetch_*", "atomic_load*", "atomic_store*", "atomic_*int",
                                 "memory_order*", "memory_scope*"}},
    {LACK_BUILT_IN, .patterns = {"work_group_[abrs]*", "get_*_linear_id", "get_enqueued_local_size",
                                 "enqueue_kernel", "__generic"}},
    {LACK_EXTENSION, {"atom_*", "atomic_*"}, "cl_khr_global_int32_base_atomics", "atomics", NULL},
    {LACK_EXTENSION,
     {"atom_*", "_cl_atom_*"}, /* PoCL renames its built-ins */
     "cl_khr_int64_base_atomics",
     "64-bit atomics",
     "atomics on int or uint"},
    {LACK_EXTENSION,
     {"sub_group_*", "get_*sub_group*"},
     "cl_khr_subgroups",
     "sub-groups",
     "local memory and barriers"},
    {LACK_IMAGES, .patterns = {"image[123]d*_t", "read_image*", "write_image*", "sampler_t"}},
};

/* The options of OpenCL 1.0, and those that came later. -D and -I are handled apart. */
static const struct option {
    const char *pattern;
    unsigned since;
} options[] = {
    {"-[wW]*", 10},
    {"-cl-single-precision-constant", 10},
    {"-cl-denorms-are-zero", 10},
    {"-cl-opt-disable", 10},
    {"-cl-strict-aliasing", 10},
    {"-cl-mad-enable", 10},
    {"-cl-no-signed-zeros", 10},
    {"-cl-unsafe-math-optimizations", 10},
    {"-cl-finite-math-only", 10},
    {"-cl-fast-relaxed-math", 10},
    {"-cl-std=CL[123].[012]", 11},
    {"-cl-fp32-correctly-rounded-divide-sqrt", 12},
    {"-cl-kernel-arg-info", 12},
    {"-create-library", 12},
    {"-enable-link-options", 12},
    {"-cl-uniform-work-group-size", 20},
    {"-g", 20},
    {"-cl-no-subgroup-ifp", 21},
};

static struct excerpt excerpt_of(const char *start, size_t length)
{
    return (struct excerpt){start, (int)MIN(length, 300)};
}

static bool matches(struct excerpt word, const char *pattern)
{
    char text[128];
    snprintf(text, sizeof text, "%.*s", word.length, word.start);
    return fnmatch(pattern, text, 0) == 0;
}

static bool holds(struct excerpt line, struct excerpt word)
{
    return memmem(line.start, (size_t)line.length, word.start, (size_t)word.length) != NULL;
}

static struct excerpt whole(const char *text)
{
    return excerpt_of(text, strlen(text));
}

/* The next run of characters that are not in `separators`. Its length is 0 at the end. */
static struct excerpt next_piece(const char **at, const char *separators)
{
    const char *start = *at + strspn(*at, separators);
    size_t length = strcspn(start, separators);
    *at = start + length;
    return excerpt_of(start, length);
}

bool list_has_name(const char *list, struct excerpt name)
{
    for (struct excerpt each; (each = next_piece(&list, SPACES)).length > 0;) {
        if (each.length == name.length && holds(each, name))
            return true;
    }
    return false;
}

unsigned version_in(const char *text)
{
    text += strcspn(text, "0123456789");
    bool is_version = text[0] && text[1] == '.' && text[2] >= '0' && text[2] <= '9';
    return is_version ? 10U * (unsigned)(text[0] - '0') + (unsigned)(text[2] - '0') : 0;
}

static struct excerpt next_error(const char **at)
{
    struct excerpt line;
    do
        line = next_piece(at, "\r\n");
    while (line.length > 0 && (holds(line, whole("warning:")) ||
                               !(holds(line, whole("rror")) || holds(line, whole("ERROR")))));
    return line;
}

struct excerpt log_first_error(const char *log)
{
    const char *at = log;
    struct excerpt line = next_error(&at);
    return line.length > 0 ? line : next_piece(&log, "\r\n");
}

static bool lacks_extension(const struct failed_build *build, struct excerpt name)
{
    return build->extensions && !list_has_name(build->extensions, name);
}

static bool lacks(const struct failed_build *build, const struct feature *feature)
{
    if (feature->kind == LACK_BUILT_IN)
        return build->version > 0 && build->version < 20;
    if (feature->kind == LACK_IMAGES)
        return !build->has_images;
    return lacks_extension(build, whole(feature->extension));
}

static struct lack lack_behind(const struct failed_build *build, struct excerpt word)
{
    for (const struct feature *row = features; row < features + COUNT_OF(features); row++) {
        for (size_t i = 0; i < COUNT_OF(row->patterns) && row->patterns[i]; i++) {
            if (matches(word, row->patterns[i]) && lacks(build, row))
                return (struct lack){row->kind, row->extension ? whole(row->extension) : word,
                                     row->feature, row->instead};
        }
    }
    static const char *const vendors[] = {"cl_khr_*", "cl_ext_*",  "cl_amd_*",
                                          "cl_arm_*", "cl_img_*",  "cl_intel_*",
                                          "cl_nv_*",  "cl_qcom_*", "cl_viv_*"};
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (matches(word, vendors[i]) && lacks_extension(build, word))
            return (struct lack){LACK_EXTENSION, .name = word};
    }
    return (struct lack){.kind = LACK_UNKNOWN};
}

static struct lack lack_in_line(const struct failed_build *build, struct excerpt line)
{
    struct lack lack = {.kind = LACK_UNKNOWN};
    for (const char *at = line.start; !lack.kind && at < line.start + line.length;) {
        size_t length = strspn(at, NAME_LETTERS);
        bool is_path = at[length] == '/' || at[length] == '.' || (at > line.start && at[-1] == '/');
        if (length > 0 && !is_path)
            lack = lack_behind(build, excerpt_of(at, length));
        at += MAX(length, 1);
    }
    return lack;
}

/* Skips -D and -I with their values, and any word that is no option. */
static struct excerpt next_option(const char **at)
{
    struct excerpt word;
    while ((word = next_piece(at, SPACES)).length > 0 && !matches(word, "-[!DI]*")) {
        if (matches(word, "-[DI]"))
            next_piece(at, SPACES);
    }
    return word;
}

static bool is_standard_option(const struct failed_build *build, struct excerpt word)
{
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (matches(word, options[i].pattern))
            return build->version == 0 || options[i].since <= build->version;
    }
    return false;
}

/* One as short as -g is part of many words, so it counts only in quotes. */
static bool names_option(struct excerpt line, struct excerpt option)
{
    char quoted[8];
    snprintf(quoted, sizeof quoted, "'%.2s'", option.start);
    return holds(line, option.length > 2 ? option : whole(quoted));
}

static bool is_later_standard(const struct failed_build *build, struct excerpt word)
{
    if (matches(word, "-cl-std=[cC][lL][cC]++*"))
        return lacks_extension(build, whole("cl_ext_cxx_for_opencl"));
    return matches(word, "-cl-std=[cC][lL][0-9]*") && build->language > 0 &&
           version_in(word.start) > build->language;
}

/* An option that the log names is certain. Otherwise the suspect is the first that is not standard.
 */
static struct lack lack_in_options(const struct failed_build *build)
{
    struct excerpt error = log_first_error(build->log);
    bool is_unexplained = build->options_were_refused || error.length == 0;
    bool is_about_version = holds(error, whole("version")) || holds(error, whole("cl-std"));
    struct lack suspect = {.kind = LACK_UNKNOWN};
    const char *at = build->options;
    for (struct excerpt word; (word = next_option(&at)).length > 0;) {
        if (is_later_standard(build, word) && (is_unexplained || is_about_version))
            return (struct lack){LACK_STANDARD, .name = word};
        if (names_option(error, word) && !matches(word, "-W*"))
            return (struct lack){LACK_OPTION, .name = word};
        if (!suspect.kind && build->options_were_refused && !is_standard_option(build, word))
            suspect = (struct lack){LACK_OPTION, .name = word};
    }
    return suspect;
}

struct lack build_find_lack(const struct failed_build *build)
{
    struct lack lack = lack_in_options(build);
    const char *at = build->log;
    for (struct excerpt line; !lack.kind && (line = next_error(&at)).length > 0;)
        lack = lack_in_line(build, line);
    return lack;
}
