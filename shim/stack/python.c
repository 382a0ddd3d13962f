#include "stack/python.h"

#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"
#include "stack/python_layouts.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    WORD = sizeof(void *),
    OBJECT_TYPE = WORD,
    OBJECT_LENGTH = 2 * WORD,
    BYTES_DATA = 4 * WORD,
    STRING_STATE = 4 * WORD,
    STATE_COMPACT = 1 << 5,
    STATE_ASCII = 1 << 6,
    /* From this owner up, a frame only marks where native code entered the interpreter. */
    FIRST_MARKER_OWNER = 3,
    POINTER_TAG_BITS = 3,
    MAX_NAME = 512,
};

struct interpreter {
    const struct python_layout *layout;
    const void *code_type;
    const void *string_type;
    const void *bytes_type;
    int (*is_initialised)(void);
    const char *(*this_thread)(void);
    int (*line_of)(const void *code, int offset);
};

/* The first that was recognised. Later ones, in the rare process with two, get native frames. */
static const struct interpreter *_Atomic interpreter;

static const char *pointer_at(const char *object, size_t offset)
{
    return *(const char *const *)(object + offset);
}

/* Since 3.13 an interpreter lists its own offsets for debuggers, though in no fixed order. */
static bool confirms(struct symbol runtime, const struct python_layout *layout)
{
    const uint64_t *words = runtime.address;
    const size_t free_threaded = 2;
    const size_t table_words = 160;
    if (runtime.size < table_words * sizeof *words || memcmp(words, "xdebugpy", 8) != 0 ||
        words[free_threaded])
        return false;
    const size_t expected[] = {layout->thread_frame, layout->frame_position, layout->frame_owner,
                               layout->code_file,    layout->code_bytecode,  layout->ascii_header};
    size_t matched = 0;
    for (size_t i = 0; i < table_words && matched < COUNT_OF(expected); i++)
        matched += words[i] == expected[matched];
    return matched == COUNT_OF(expected);
}

static int minor_version(const struct module *module)
{
    const unsigned long *number = module_symbol(module, "Py_Version").address;
    if (number)
        return *number >> 24 == 3 ? (int)(*number >> 16 & 0xFF) : 0;
    const char *(*describe)(void) = module_symbol(module, "Py_GetVersion").address;
    const char *text = describe ? describe() : "";
    return starts_with(text, "3.") ? (int)strtol(text + 2, NULL, 10) : 0;
}

static const struct python_layout *layout_of(const struct module *module)
{
    int minor = minor_version(module);
    /* Before 3.13, a build that traces references has a longer object header. */
    if (minor < 13 && module_symbol(module, "_Py_ForgetReference").address)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(python_layouts); i++) {
        const struct python_layout *layout = &python_layouts[i];
        if (layout->minor == minor &&
            (minor < 13 || confirms(module_symbol(module, "_PyRuntime"), layout)))
            return layout;
    }
    return NULL;
}

static void recognise(const struct module *module)
{
    struct interpreter found = {
        .layout = layout_of(module),
        .code_type = module_symbol(module, "PyCode_Type").address,
        .string_type = module_symbol(module, "PyUnicode_Type").address,
        .bytes_type = module_symbol(module, "PyBytes_Type").address,
        .is_initialised = module_symbol(module, "Py_IsInitialized").address,
        .this_thread = module_symbol(module, "PyGILState_GetThisThreadState").address,
        .line_of = module_symbol(module, "PyCode_Addr2Line").address,
    };
    if (!found.layout || !found.is_initialised || !found.this_thread || !found.line_of) {
        if (trace_is_first("unknown Python"))
            log_detail("this Python's frames cannot be read, so stacks show native frames only.");
        return;
    }
    struct interpreter *kept = malloc(sizeof *kept);
    const struct interpreter *none = NULL;
    if (kept)
        *kept = found;
    if (!atomic_compare_exchange_strong(&interpreter, &none, kept))
        free(kept);
}

struct symbol python_evaluator(const struct module *module)
{
    struct symbol evaluator = module_symbol(module, "_PyEval_EvalFrameDefault");
    if (!evaluator.address || !settings.python)
        return (struct symbol){0};
    if (!interpreter)
        recognise(module);
    if (!interpreter || !module_holds(module, (uintptr_t)interpreter->line_of))
        return (struct symbol){0};
    return evaluator;
}

struct python_cursor python_frames(struct code_cache *codes)
{
    const struct interpreter *python = interpreter;
    const char *thread = python && python->is_initialised() ? python->this_thread() : NULL;
    if (!thread)
        return (struct python_cursor){0};
    int minor = python->layout->minor;
    const char *frame = pointer_at(thread, python->layout->thread_frame);
    if (frame && (minor == 11 || minor == 12))
        frame = pointer_at(frame, minor == 11 ? WORD : 0);
    return (struct python_cursor){frame, codes};
}

static char *encode_utf8(char *out, uint32_t character)
{
    /* Python keeps the bytes of a file name that is not UTF-8 as lone surrogates. */
    if (character < 0x80 || (character >= 0xDC80 && character <= 0xDCFF)) {
        *out++ = (char)character;
        return out;
    }
    int continuations = 1 + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(0xFF80 >> continuations | character >> (6 * continuations));
    while (continuations-- > 0)
        *out++ = (char)(0x80 | (character >> (6 * continuations) & 0x3F));
    return out;
}

struct string {
    const char *characters;
    size_t length;
    size_t width; /* of a character, in bytes */
};

/* Anything but a string in its usual, compact form is read as an empty one. */
static inline struct string string_at(const struct interpreter *python, const char *object)
{
    bool is_string = object && pointer_at(object, OBJECT_TYPE) == python->string_type;
    uint32_t state = is_string ? *(const uint32_t *)(object + STRING_STATE) : 0;
    size_t width = state >> 2 & 7;
    if (!(state & STATE_COMPACT) || width > sizeof(uint32_t))
        return (struct string){"", 0, 1};
    const struct python_layout *layout = python->layout;
    return (struct string){
        object + (state & STATE_ASCII ? layout->ascii_header : layout->compact_header),
        *(const size_t *)(object + OBJECT_LENGTH), width};
}

/* Writes at most MAX_NAME bytes, a NUL included, and returns where they end. */
static char *copy_string(struct string string, char *out)
{
    const char *last = out + MAX_NAME - 5;
    for (size_t i = 0; i < string.length && out < last; i++) {
        uint32_t character = 0;
        memcpy(&character, string.characters + i * string.width, string.width);
        out = encode_utf8(out, character);
    }
    *out = '\0';
    return out + 1;
}

static int offset_in_bytecode(const struct python_layout *layout, const char *frame,
                              const char *code)
{
    if (layout->minor >= 11)
        return (int)(pointer_at(frame, layout->frame_position) - (code + layout->code_bytecode));
    int index = *(const int *)(frame + layout->frame_position);
    return layout->minor == 10 ? 2 * index : index;
}

/* Once there is no room for more functions, a file that is known still gives the line. */
RARE static trace_ref intern_function(struct string file_name, struct string name)
{
    char names[2 * MAX_NAME];
    size_t length = (size_t)(copy_string(name, copy_string(file_name, names)) - 1 - names);
    bool added;
    trace_ref function = trace_bytes_of(TRACE_STACK, names, length, &added);
    bool is_merged = strcmp(trace_text_at(function), TRACE_MERGED_TEXT) == 0;
    trace_ref file = added || is_merged ? trace_text_of(TRACE_STACK, names) : 0;
    return is_merged ? file : function;
}

/* NULL if nothing can be kept about this code. */
static struct code_facts *facts_of(const struct interpreter *python, struct code_cache *codes,
                                   const char *code, struct string file, struct string name)
{
    /* The table follows the name, and from 3.11 on the qualified name. */
    size_t words_after_file = python->layout->minor >= 11 ? 3 : 2;
    const char *table = pointer_at(code, python->layout->code_file + words_after_file * WORD);
    if (!table || pointer_at(table, OBJECT_TYPE) != python->bytes_type)
        return NULL;
    struct code_contents contents = {
        .first_line = python->line_of(code, -1),
        .parts = {[CODE_FILE] = {file.characters, file.length * file.width},
                  [CODE_NAME] = {name.characters, name.length * name.width},
                  [CODE_LINE_TABLE] = {table + BYTES_DATA,
                                       *(const size_t *)(table + OBJECT_LENGTH)}},
    };
    return code_cache_find(codes, code, &contents);
}

static int line_at(const struct interpreter *python, const char *code, int offset,
                   struct code_facts *facts)
{
    if (!facts)
        return python->line_of(code, offset);
    struct code_line *known = code_line_at(facts, offset);
    if (!known->line)
        known->line = python->line_of(code, offset);
    return known->line;
}

static bool describe_frame(const struct interpreter *python, struct code_cache *codes,
                           const char *frame, struct trace_frame *described)
{
    const struct python_layout *layout = python->layout;
    uintptr_t tagged = (uintptr_t)pointer_at(frame, layout->frame_code);
    const char *code = (const char *)(tagged & ~(uintptr_t)POINTER_TAG_BITS);
    if (!code || pointer_at(code, OBJECT_TYPE) != python->code_type)
        return false;
    struct string file = string_at(python, pointer_at(code, layout->code_file));
    struct string name = string_at(python, pointer_at(code, layout->code_file + WORD));
    struct code_facts *facts = facts_of(python, codes, code, file, name);
    trace_ref function = facts && facts->function ? facts->function : intern_function(file, name);
    if (facts)
        facts->function = function;
    int line = line_at(python, code, offset_in_bytecode(layout, frame, code), facts);
    *described = (struct trace_frame){FRAME_PYTHON, function, line > 0 ? (uint64_t)line : 0};
    return true;
}

size_t python_next_group(struct python_cursor *cursor, struct trace_frame *frames, size_t capacity)
{
    const struct interpreter *python = interpreter;
    const struct python_layout *layout = python->layout;
    size_t count = 0;
    while (cursor->frame && count < capacity) {
        const char *frame = cursor->frame;
        cursor->frame = pointer_at(frame, layout->frame_previous);
        if (layout->minor >= 12 && frame[layout->frame_owner] >= FIRST_MARKER_OWNER)
            break;
        count += describe_frame(python, cursor->codes, frame, &frames[count]);
        /* Up to 3.10 every frame has a native call; 3.11 has a flag just before the owner. */
        if (layout->minor <= 10 || (layout->minor == 11 && frame[layout->frame_owner - 1]))
            break;
    }
    return count;
}
