/*
 * A board from the "simboard:" lines of shimreport doctor. The file may be its whole output, or a
 * bug report that has quoted, wrapped or joined those lines. So it is read as words: the profile
 * runs from the first "device=" after the mark to "too_large=", and other words are passed over.
 */
#include "drivers/simboard/simboard.h"

#include <ctype.h>
#include <stdio.h>

#define MARK "simboard:"
/* With the two bytes of a space that does not break, and the signs of quotes and HTML. */
#define SEPARATORS " \t\r\n\u00a0<>`&;"

enum {
    NEWEST_VERSION = 12, /* that a board can imitate */
};

/* Without one of these, a damaged profile would pass for some other board. */
static const char *const needed[] = {
    "device=",       "vendor=",     "driver=",     "vendor_id=",    "version=",   "units=",
    "address_bits=", "memory=",     "allocation=", "local_memory=", "alignment=", "image_size=",
    "doubles=",      "halves=",     "in_order=",   "group=",        "items=",     "light_limit=",
    "heavy_limit=",  "real_limit=", "too_large="};

/* Leaves out the NULs of UTF-16, as PowerShell writes it, and Markdown's backslashes. */
static char *read_text(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t size = 0;
    FILE *copy = file ? open_memstream(&text, &size) : NULL;
    if (!copy)
        give_up(strerror(errno), path);
    for (int byte; (byte = getc(file)) != EOF;) {
        if (byte && byte != '\\')
            putc(byte, copy);
    }
    fclose(file);
    fclose(copy);
    return text;
}

/* `sign` and two hexadecimal digits are a byte. At the end of a line, it joins the next. */
static char *unescape(char *text, char sign)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from == sign && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        } else if (*from == sign && strspn(from + 1, "\r\n") > 0) {
            from += strspn(from + 1, "\r\n");
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return text;
}

static void read_field(char *word)
{
    char *value = word + strcspn(word, "=") + 1;
    const char **name = starts_with(word, "device=")   ? &board.device
                        : starts_with(word, "vendor=") ? &board.vendor
                        : starts_with(word, "driver=") ? &board.driver
                                                       : NULL;
    if (name) {
        *name = strdup(unescape(value, '%'));
    } else if (starts_with(word, "items=")) {
        for (size_t i = 0; i < COUNT_OF(board.items); i++)
            board.items[i] = strtoul(value + (*value == 'x'), &value, 10);
    } else if (starts_with(word, "too_large=")) {
        board.too_large = (int)strtol(value, NULL, 10);
    } else {
        set_switch(word); /* a later doctor may print more */
    }
}

/* Whether it has every field that is needed. */
static bool read_first_profile(char *text)
{
    unsigned seen = 0;
    for (char *word; !board.too_large && (word = strsep(&text, SEPARATORS));) {
        bool is_first = starts_with(word, needed[0]);
        if (is_first && seen)
            return false;
        if (!is_first && !seen)
            continue;
        for (size_t i = 0; i < COUNT_OF(needed); i++)
            seen |= (unsigned)starts_with(word, needed[i]) << i;
        read_field(word);
    }
    return seen == (1U << COUNT_OF(needed)) - 1;
}

/* Only two kernels were measured, so all others get the lower of their limits. */
static size_t usual_limit(void)
{
    size_t limit = board.group;
    if (board.light_limit)
        limit = MIN(limit, board.light_limit);
    return board.heavy_limit ? MIN(limit, board.heavy_limit) : limit;
}

void load_measured_board(const char *path)
{
    char *text = read_text(path);
    /* A saved e-mail may be in quoted-printable form. */
    if (strstr(text, "group=3D") || strstr(text, "memory=3D"))
        unescape(text, '=');
    board = (struct profile){.name = "measured"};
    if (!read_first_profile(strstr(text, MARK)) || !board.group || !board.too_large)
        give_up("the lines with \"" MARK "\" from shimreport doctor are not all there", path);
    free(text);
    board.version = MIN(board.version ? board.version : NEWEST_VERSION, NEWEST_VERSION);
    for (size_t i = 0; i < COUNT_OF(board.items); i++) {
        board.items[i] = board.items[i] ? board.items[i] : board.group;
        board.kernel_limits[i] = usual_limit();
    }
}
