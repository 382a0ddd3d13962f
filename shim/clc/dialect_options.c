#include "clc/dialect_options.h"

#include "clc/build_failure.h"

#include <fnmatch.h>

#define STANDARD_OF_C "-cl-std=[cC][lL][0-9]*"

static const char *const hints[] = {
    /* The compiler may be less accurate with these, but never has to be. */
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-denorms-are-zero",
    "-qcom-accelerate-16-bit",
    /* Promises of the program's. */
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    /* Speed. */
    "-cl-opt-disable",
    "-O[0-5s]",
    "-cl-nv-opt-level=*",
    "-cl-nv-maxrregcount=*",
    "-cl-intel-256-GRF-per-thread",
    /* Messages, and what the binary holds besides its code. */
    "-w",
    "-g",
    "-cl-kernel-arg-info",
    "-cl-nv-verbose",
    "-nv-line-info",
    "-save-temps",
    "-save-temps=*",
    "-fbin-*",
    "-fno-bin-*",
};

static const struct {
    const char *option;
    const char *macro; /* or the start of a family's names */
} macros[] = {
    {STANDARD_OF_C, "__OPENCL_C_VERSION__"},   {STANDARD_OF_C, "CL_VERSION_2_"},
    {STANDARD_OF_C, "CL_VERSION_3_"},          {STANDARD_OF_C, "__opencl_c_"},
    {"-cl-std=[cC][lL]1.2", "CL_VERSION_1_2"}, {"-cl-fast-relaxed-math", "__FAST_RELAXED_MATH__"},
    {"-cl-*math*", "__FAST_MATH__"},           {"-cl-*math*", "__FINITE_MATH_ONLY__"},
    {"-cl-opt-disable", "__OPTIMIZE_"},        {"-O*", "__OPTIMIZE_"},
};

bool option_is_hint(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (fnmatch(hints[i], option, 0) == 0)
            return true;
    }
    return starts_with(option, "-W") && !strchr(option, ','); /* not as in -Wp,-include */
}

bool option_is_standard_of_c(const char *option)
{
    return fnmatch(STANDARD_OF_C, option, 0) == 0;
}

bool option_is_for_preprocessor(const char *option)
{
    return option[0] == '-' && option[1] && strchr("DUI", option[1]);
}

bool option_makes_literals_floats(const char *options)
{
    static const char name[] = "-cl-single-precision-constant";
    return list_has_name(options, (struct excerpt){name, sizeof name - 1});
}

const char *option_macro_in(const char *option, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(macros); i++) {
        if (fnmatch(macros[i].option, option, 0) == 0 && strstr(text, macros[i].macro))
            return macros[i].macro;
    }
    return NULL;
}
