/*
 * A board from the "simboard:" lines of shimreport doctor. The file may be its whole output, or a
 * bug report that quotes it: other lines, and whatever stands before the mark, are passed over.
 */
#include "drivers/simboard/simboard.h"

#include <stdio.h>

#define MARK "simboard:"
#define SPACES " \t\r\n"

enum {
    NEWEST_VERSION = 12, /* that a board can imitate */
};

static char *trimmed_copy(const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    return strndup(text, length);
}

static void read_word(const char *word)
{
    char *end = NULL;
    if (starts_with(word, "items=")) {
        for (size_t i = 0; i < COUNT_OF(board.items); i++)
            board.items[i] = strtoul(end ? end + (*end == 'x') : strchr(word, '=') + 1, &end, 10);
    } else if (starts_with(word, "too_large=")) {
        board.too_large = (int)strtol(strchr(word, '=') + 1, NULL, 10);
    } else {
        set_switch(word); /* a later doctor may print more */
    }
}

static void read_line(char *line)
{
    const char **text = starts_with(line, "device=")   ? &board.device
                        : starts_with(line, "vendor=") ? &board.vendor
                        : starts_with(line, "driver=") ? &board.driver
                                                       : NULL;
    if (text && !*text)
        *text = trimmed_copy(strchr(line, '=') + 1);
    for (const char *word; !text && (word = strsep(&line, SPACES));)
        read_word(word);
}

/* A web page keeps an indent with spaces that do not break. */
static void plain_spaces(char *line)
{
    for (char *at = line; (at = strstr(at, "\u00a0"));) {
        memmove(at, at + 1, strlen(at));
        *at = ' ';
    }
}

static void read_first_profile(FILE *file)
{
    char *line = NULL;
    size_t room = 0;
    while (!board.too_large && getline(&line, &room, file) >= 0) {
        plain_spaces(line);
        char *mark = strstr(line, MARK);
        if (mark)
            read_line(mark + strlen(MARK) + strspn(mark + strlen(MARK), SPACES));
    }
    free(line);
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
    FILE *file = fopen(path, "re");
    if (!file)
        give_up(strerror(errno), path);
    board = (struct profile){.name = "measured"};
    read_first_profile(file);
    fclose(file);
    /* too_large is on a profile's last line. */
    if (!board.device || !board.vendor || !board.driver || !board.group || !board.too_large)
        give_up("the lines with \"" MARK "\" from shimreport doctor are not all there", path);
    board.version = MIN(board.version ? board.version : NEWEST_VERSION, NEWEST_VERSION);
    for (size_t i = 0; i < COUNT_OF(board.items); i++) {
        board.items[i] = board.items[i] ? board.items[i] : board.group;
        board.kernel_limits[i] = usual_limit();
    }
}
