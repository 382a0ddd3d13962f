/*
 * PoCL's compiler has features that the boards lack. So each source gets a prelude that takes them
 * away, in the words that clang would use, and the prelude is hidden from whoever asks for the
 * source.
 */
#include "drivers/simboard/simboard.h"

#include <stdio.h>

#define END_OF_PRELUDE "#line 1 /* simboard */\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static void remove_doubles(FILE *out)
{
    static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
    fputs("#undef cl_khr_fp64\n#undef __opencl_c_fp64\n", out);
    for (size_t i = 0; is_strict() && i < COUNT_OF(widths); i++)
        fprintf(out,
                "#define double%s _Pragma(\"GCC error \\\"use of type 'double' requires "
                "cl_khr_fp64 support\\\"\") double%s\n",
                widths[i], widths[i]);
}

static void remove_long_atomics(FILE *out, const char *source)
{
    static const char *const operations[] = {"add", "sub", "xchg", "min",
                                             "max", "and", "or",   "xor"};
    static const char *const targets[] = {"global long", "global ulong", "local long",
                                          "local ulong"};
    fputs("#undef cl_khr_int64_base_atomics\n#undef cl_khr_int64_extended_atomics\n", out);
    for (size_t i = 0; is_strict() && strstr(source, "atom_") && i < COUNT_OF(operations); i++) {
        for (size_t j = 0; j < COUNT_OF(targets); j++) {
            const char *type = strchr(targets[j], ' ');
            fprintf(out,
                    "%s __attribute__((overloadable, unavailable)) atom_%s(volatile %s *, %s);\n",
                    type, operations[i], targets[j], type);
        }
    }
}

static char *joined(cl_uint count, const char **strings, const size_t *lengths)
{
    char *source = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&source, &size);
    for (cl_uint i = 0; i < count; i++)
        fwrite(strings[i], 1, lengths && lengths[i] ? lengths[i] : strlen(strings[i]), out);
    fclose(out);
    return source;
}

static bool has_attribute_first(const char *source)
{
    for (const char *end = source; (end = strstr(end, "))")); end++) {
        if (starts_with(end + 2 + strspn(end + 2, " \t\n_"), "kernel"))
            return true;
    }
    return false;
}

static char *with_prelude(const char *source)
{
    char *whole = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&whole, &size);
    fprintf(out, "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ %zu0\n", board.version);
    if (!board.doubles)
        remove_doubles(out);
    remove_long_atomics(out, source);
    if (board.kernel_first && is_strict() && has_attribute_first(source))
        fputs("#error syntax error at 'kernel'\n", out);
    fputs(END_OF_PRELUDE, out);
    fputs(source + (starts_with(source, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), out);
    fclose(out);
    return whole;
}

static cl_program create_program(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_int *status)
{
    bool is_valid = count > 0 && strings;
    for (cl_uint i = 0; is_valid && i < count; i++)
        is_valid = strings[i] != NULL;
    if (!is_valid)
        return refuse(status, CL_INVALID_VALUE);
    char *source = joined(count, strings, lengths);
    char *whole = with_prelude(source);
    cl_program program =
        pocl.clCreateProgramWithSource(context, 1, (const char **)&whole, NULL, status);
    free(whole);
    free(source);
    return program;
}

char *whole_source(cl_program program)
{
    size_t size = 0;
    pocl.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(1, size + 1);
    if (!source)
        give_up("out of memory", "a program's source");
    pocl.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    return source;
}

bool source_has(cl_program program, const char *word)
{
    char *source = whole_source(program);
    bool has = strstr(source, word);
    free(source);
    return has;
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void *value,
                               size_t *needed)
{
    if (name != CL_PROGRAM_SOURCE || !source_has(program, END_OF_PRELUDE))
        return pocl.clGetProgramInfo(program, name, size, value, needed);
    char *whole = whole_source(program);
    const char *source = strstr(whole, END_OF_PRELUDE) + strlen(END_OF_PRELUDE);
    cl_int status = ANSWER_TEXT(source);
    free(whole);
    return status;
}

void take_over_sources(cl_icd_dispatch *table)
{
    if (!board.device)
        return;
    table->clCreateProgramWithSource = create_program;
    table->clGetProgramInfo = get_program_info;
}
