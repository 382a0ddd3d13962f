/* The fold tool. It must fold or decline, and what it folds it checks by compiling it. */
#include "fold/fold.h"
#include "fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_TEXT(source);
    SCOPED_TEXT(answer);
    text_append(&source, data, size);
    fold(text_string(&source), "k", "-cl-std=CL1.2", &answer);
    /* That would be a fault of the tool's, which its last check had to catch. */
    if (strstr(text_string(&answer), "the folded text would not compile"))
        abort();
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static size_t after_mark(const uint8_t *data, size_t size, size_t from, const char *marks)
{
    while (from < size && !strchr(marks, data[from]))
        from++;
    return MIN(from + 1, size);
}

/* Random bytes seldom compile, so most changes copy one statement or word before, or over, another.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (size == 0 || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, room);
    const char *marks = rand_r(&seed) % 2 ? ";" : " (";
    size_t from = after_mark(data, size, (size_t)rand_r(&seed) % size, marks);
    size_t to = after_mark(data, size, (size_t)rand_r(&seed) % size, marks);
    size_t rest = rand_r(&seed) % 2 ? to : after_mark(data, size, to, marks);
    SCOPED_TEXT(changed);
    text_append(&changed, data, to);
    text_append(&changed, data + from, after_mark(data, size, from, marks) - from);
    text_append(&changed, data + rest, size - rest);
    size = MIN(changed.length, room);
    memcpy(data, text_string(&changed), size);
    return size;
}
