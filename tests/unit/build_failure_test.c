#include "clc/build_failure.h"

#include <criterion/criterion.h>

static struct failed_build on_a_board(const char *options, const char *log)
{
    return (struct failed_build){options,
                                 log,
                                 .extensions = "cl_khr_global_int32_base_atomics cl_khr_fp16",
                                 .version = 12,
                                 .language = 12,
                                 .has_images = true};
}

static void expect(struct failed_build build, enum lack_kind kind, const char *name)
{
    struct lack lack = build_find_lack(&build);
    cr_expect_eq(lack.kind, kind, "%s %s", build.options, build.log);
    cr_expect(lack.name.length == (int)strlen(name) &&
                  (!*name || strncmp(lack.name.start, name, strlen(name)) == 0),
              "%s", name);
}

Test(build_failure, features_in_other_compilers_words)
{
    expect(on_a_board("", "(3:0) : error : syntax error at 'double4'"), LACK_EXTENSION,
           "cl_khr_fp64");
    expect(on_a_board("", "x:1: error: cl_intel_subgroups is needed"), LACK_EXTENSION,
           "cl_intel_subgroups");
    expect(on_a_board("", "error: implicit declaration of 'sub_group_reduce_add'"), LACK_EXTENSION,
           "cl_khr_subgroups");
    expect(on_a_board("", "ERROR: no function 'work_group_reduce_add'"), LACK_BUILT_IN,
           "work_group_reduce_add");
}

Test(build_failure, what_the_device_has_or_no_error_names_is_not_blamed)
{
    expect(on_a_board("", "error: declaring a variable of type 'half'"), LACK_UNKNOWN, "");
    expect(on_a_board("", "error: no match for 'atomic_add'"), LACK_UNKNOWN, "");
    expect(on_a_board("", "warning: double constant\n/src/double/a.cl:1: error: expected ';'"),
           LACK_UNKNOWN, "");
    expect(on_a_board("", "error: unknown type name 'cl_mem'"), LACK_UNKNOWN, "");
    expect(on_a_board("-cl-std=CL2.0 -fmagic", "error: expected ';'"), LACK_UNKNOWN, "");
}

Test(build_failure, options)
{
    expect(on_a_board("-w -fa -fb", "error: unknown argument: '-fb'"), LACK_OPTION, "-fb");
    expect(on_a_board("-cl-std=CL3.0", ""), LACK_STANDARD, "-cl-std=CL3.0");
    struct failed_build refused = on_a_board("-D -x -I dir -cl-std=CL1.2 -g", "");
    refused.options_were_refused = true;
    expect(refused, LACK_OPTION, "-g");
}
