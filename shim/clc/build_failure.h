/* Reads a failed build's options and log, to find what it needed that the device lacks. */
#pragma once

#include "base/base.h"

/* A piece of the options or of the log. Its length is 0 if there is none. */
struct excerpt {
    const char *start;
    int length;
};

/* Versions are 10 times the major and the minor: 12 for 1.2. They are 0 if they are not known. */
struct failed_build {
    const char *options;
    const char *log;
    bool options_were_refused;
    const char *extensions; /* NULL if they are not known */
    unsigned version;       /* of the device */
    unsigned language;      /* the highest OpenCL C that it certainly takes */
    bool has_images;
};

enum lack_kind {
    LACK_UNKNOWN,
    LACK_STANDARD,  /* `name` is the -cl-std option */
    LACK_OPTION,    /* `name` is the option */
    LACK_EXTENSION, /* `name` is the extension */
    LACK_BUILT_IN,  /* `name` is a word of OpenCL C 2.0 */
    LACK_IMAGES,
};

struct lack {
    enum lack_kind kind;
    struct excerpt name;
    const char *feature; /* an extension's subject, such as "doubles"; may be NULL */
    const char *instead; /* what to use in its place; may be NULL */
};

struct lack build_find_lack(const struct failed_build *build);
/* The first line that names an error, or else the first that is not empty. */
struct excerpt log_first_error(const char *log);

/* The first "1.2" in a text such as "OpenCL C 1.2 vendor", as 12. */
unsigned version_in(const char *text);
/* Whether a list with spaces between its names has this one. */
bool list_has_name(const char *list, struct excerpt name);
