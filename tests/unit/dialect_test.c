/* What is done about a rejected build, and what is refused. */
#include "clc/dialect.h"

#include <criterion/criterion.h>

#define KERNEL(name, body) "kernel void " name "(global float *a) { " body " }\n"
#define FP64 "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
#define LIGHT KERNEL("light", "a[0] = 1;")

/* An empty log stands for options that were refused. */
struct trial {
    const char *text;
    const char *options;
    const char *log;
    struct arena arena;
    struct adaptation adaptation;
    bool has_advanced;
};

/* It knows sources with one #ifdef and an #else, whose macro only a prelude can define. */
static const char *take_branch(struct arena *arena, const char *probe, void *context)
{
    (void)context;
    cr_assert_null(strstr(probe, "pragma"));
    const char *name = strstr(probe, "#ifdef ") + strlen("#ifdef ");
    const char *definition = arena_printf(arena, "#define %.*s 1", (int)strcspn(name, "\n"), name);
    return strstr(probe, definition) ? " gpushim_took_0 gpushim_took_1 "
                                     : " gpushim_took_0 gpushim_took_2 ";
}

static void advance(void *context)
{
    struct trial *trial = context;
    struct failed_build failure = {
        trial->options, trial->log, !*trial->log, "cl_khr_icd", 12, 12, true};
    trial->adaptation = (struct adaptation){&trial->arena, trial->text, trial->options,
                                            .compiler = {take_branch, NULL}};
    trial->has_advanced = adaptation_advance(&trial->adaptation, &failure);
    adaptation_confirm(&trial->adaptation);
}

static void expect(const char *text, const char *options, const char *log, const char *outcome)
{
    struct trial trial = {.text = text, .options = options, .log = log};
    const struct adaptation *result = &trial.adaptation;
    SCOPED_TEXT(seen);
    if (!arena_try(&trial.arena, advance, &trial)) {
        text_printf(&seen, "refused: %s", trial.arena.problem);
    } else {
        text_printf(&seen, "%s [%s] without [", trial.has_advanced ? "adapted" : "same",
                    result->options);
        for (size_t i = 0; i < result->omissions.count; i++)
            text_printf(&seen, i ? " %s" : "%s", result->omissions.items[i].kernel);
        text_printf(&seen, "] %s", result->source ? result->source : "");
    }
    cr_expect(strstr(text_string(&seen), outcome), "%s\ngave %s\nnot %s", text, text_string(&seen),
              outcome);
    arena_free(&trial.arena);
}

Test(dialect, only_options_that_cannot_make_a_result_wrong_are_dropped)
{
    expect(LIGHT, "-cl-nv-verbose -cl-mad-enable -DA=1", "", "adapted [-cl-mad-enable -D A=1]");
    expect(LIGHT, "-cl-mad-enable -w", "", "adapted []");
    expect(LIGHT, "-g -w", "error: unknown argument '-g'", "adapted [-w]");
    expect(LIGHT, "-cl-nv-verbose", "\n", "adapted []");
    expect(LIGHT, "-fancy", "", "refused: the results may be wrong without -fancy");
    expect(LIGHT, "-cl-single-precision-constant", "", "same");
    expect(LIGHT, "-cl-std=CLC++", "", "refused");
    expect(KERNEL("k", "a[0] = __FAST_RELAXED_MATH__;"), "-cl-fast-relaxed-math", "", "refused");
    expect("kernel void nothing() {}", "-cl-no-subgroup-ifp", "", "testing the compiler");
    expect(NULL, "-cl-std=CL2.0", "", "adapted []");
}

Test(dialect, a_newer_standard_is_dropped_only_if_the_meaning_stays)
{
    static const char *const same[] = {
        LIGHT,
        KERNEL("k", "*(global int *)a = sizeof(int *) * (int)(2 * a[1]);"),
        KERNEL("k", "float4 v = 0; a[0] = ((float *)&v)[1];"),
        KERNEL("k", "int b[4]; a[0] = *(float *)b + *(float *)&b[1];"),
        KERNEL("k", "union { int i; float f; } u; u.i = 2 * 3; a[0] = u.f;"),
        "typedef global float *row; typedef struct { int v[2 * 2]; } box;" LIGHT,
    };
    static const char *const different[] = {
        KERNEL("k", "a[0] = __OPENCL_C_VERSION__;"),
        "#ifdef CL_VERSION_2_0\n#endif\n" LIGHT,
        KERNEL("k", "*(int *)a = 1;"),
        KERNEL("k", "*(int *)&a[1] = 1;"),
        KERNEL("k", "size_t n = (size_t)a; *(int *)n = 1;"),
        KERNEL("k", "local int x, b[4]; *(float *)&b[1] = 1;"),
        KERNEL("k", "int local b[4]; *(float *)b = 1;"),
        KERNEL("k", "int b[2]; { global float *b = a; *(int *)b = 1; }"),
        KERNEL("k", "union { size_t n; int *p; } u; u.n = (size_t)a; *u.p = 1;"),
        "#define SPACE\n" KERNEL("k", "*(SPACE int *)a = 1;"),
        "typedef int *pointer;" KERNEL("k", "*(pointer)(size_t)a = 1;"),
        "typedef int word;" KERNEL("k", "*(word *)a = 1;"),
        "int count;" LIGHT,
    };
    for (size_t i = 0; i < COUNT_OF(same); i++)
        expect(same[i], "-cl-std=CL2.0", "", "adapted []");
    for (size_t i = 0; i < COUNT_OF(different); i++)
        expect(different[i], "-cl-std=CL2.0", "", "refused");
    expect(LIGHT, "-cl-std=CL2.0 -DV=__OPENCL_C_VERSION__", "", "refused");
}

Test(dialect, a_kernel_is_left_out_if_it_reaches_a_double)
{
    static const char *const heavy[] = {
        KERNEL("k", "double2 x = 1; a[0] = x.x;"),
        KERNEL("k", "a[0] = convert_double_rte(a[1]);"),
        KERNEL("k", "a[0] *= M_PI;"),
        KERNEL("k", "a[0] *= 0.5;"),
        KERNEL("k", "a[0] = 0.1;"),
        KERNEL("k", "a[0] = 1.0 / 3;"),
        KERNEL("k", "a[0] = a[1] < 1e-3;"),
        KERNEL("k", "a[0] = sqrt(2.0);"),
        KERNEL("k", "a[0] = (sizeof(float) - 0.5) * a[1];"),
        KERNEL("k", "a[0] = 0x1p3 * a[1];"),
        KERNEL("k", "int n = 16777217.0;"),
        KERNEL("k", "a[0] = sizeof(REAL);"),
        "#define JOIN(a, b) a##b\n" KERNEL("k", "JOIN(dou, ble) x;"),
        "struct pair { double x; };" KERNEL("k", "struct pair p;"),
        "constant float table[] = {0.1};" KERNEL("k", "a[0] = table[0];"),
        "float f(float);" KERNEL("k", "a[0] = f(1);") "float f(float x) { return x / 3.0; }",
        "#ifdef cl_khr_fp64\n#define T double\n#else\n#define T float\n#endif\n" KERNEL("k",
                                                                                        "T x;"),
    };
    for (size_t i = 0; i < COUNT_OF(heavy); i++) {
        SCOPED_TEXT(source);
        text_printf(&source, FP64 "%s" LIGHT, heavy[i]);
        expect(source.data, "-D REAL=double", "error", "adapted [] without [k]");
    }
    expect(KERNEL("k", "double x;"), "", "error",
           "refused: its kernel k cannot run here: it uses double at line 1");
}

Test(dialect, a_kernel_that_needs_no_double_stays)
{
    static const char *const light[] = {
        KERNEL("k", "a[0] *= 0.1f + 0xE + M_PI_F; /* double */"),
        KERNEL("k", "float x = 0.0, y[] = {-0.25, 2.}; a[0] = x > 0.5 ? (float)1.5 : y[0];"),
        KERNEL("k", "float2 v = (float2)(0.5, 1.0);"),
        "double wide(double x) { return x; }" KERNEL("k", "int wide = 1, doubled = wide;"),
    };
    for (size_t i = 0; i < COUNT_OF(light); i++) {
        SCOPED_TEXT(source);
        text_printf(&source, FP64 "%s", light[i]);
        expect(source.data, "", "error", "adapted [] without []");
    }
    expect(FP64 KERNEL("k", "a[0] *= 0.1;"), "-cl-single-precision-constant", "error",
           "without []");
    expect(KERNEL("k", "a[0] *= 0.1;"), "", "error", "same");
}

Test(dialect, other_extensions)
{
    expect("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" KERNEL("k", "half x;")
               KERNEL("load", "a[0] = vload_half(0, (global half *)a);"),
           "", "error", "without [k]");
    expect("_Pragma(\"OPENCL EXTENSION cl_vendor_x : enable\")\n" LIGHT, "", "error",
           "without [] #line 2\nkernel void light");
    expect("#pragma OPENCL EXTENSION cl_khr_select_fprounding_mode : enable\n" LIGHT, "", "error",
           "refused");
    expect("#pragma OPENCL EXTENSION cl_khr_icd : enable\n" LIGHT, "", "error", "same");
}

Test(dialect, kernel_goes_before_its_attributes_and_lines_keep_their_numbers)
{
    expect("#define SIZE __attribute__((reqd_work_group_size(8, 1, 1)))\n\nSIZE\n" LIGHT, "",
           "error",
           "#line 3\nkernel __attribute__((reqd_work_group_size(8, 1, 1)))\n#line 4\nvoid light");
    expect("kernel __attribute__((vec_type_hint(int))) void k(global int *a) { *a = 1; }", "",
           "error", "same");
}

#define EITHER(macro, first, second) \
    "#ifdef " macro "\n#define X " first "\n#else\n#define X " second "\n#endif\n"
#define VENDOR "#pragma OPENCL EXTENSION cl_nv_compiler_options : enable\n"

Test(dialect, a_macro_that_the_missing_extension_may_bring_decides_nothing)
{
    expect(VENDOR EITHER("cl_nv_compiler_options", "32", "1") KERNEL("k", "a[0] = X;"), "", "error",
           "refused: its code depends on whether cl_nv_compiler_options is defined");
    expect(FP64 EITHER("__opencl_c_fp64", "double", "float") KERNEL("k", "X x;") LIGHT, "", "error",
           "refused: its code depends on whether __opencl_c_fp64 is defined");
    expect(FP64 EITHER("M_PI", "M_PI", "3.14f") KERNEL("k", "a[0] *= X;") LIGHT, "", "error",
           "refused: its code depends on whether M_PI is defined");
    expect(VENDOR EITHER("cl_nv_compiler_options", "32", "1") LIGHT, "", "error", "adapted");
}

Test(dialect, what_affects_results_stays_or_is_refused)
{
    expect(FP64 "#pragma OPENCL FP_CONTRACT OFF\ndouble gone(void);" LIGHT, "", "error",
           "] #pragma OPENCL FP_CONTRACT OFF\n#line 3\nkernel void light");
    expect(FP64 KERNEL("k", "_Pragma(\"STDC FP_CONTRACT OFF\") a[0] = 1;"), "", "error",
           "{\n#pragma STDC FP_CONTRACT OFF\n");
    expect(FP64 KERNEL("k", "\n#pragma OPENCL FP_CONTRACT ON\ndouble x;") LIGHT, "", "error",
           "without [k] #line 5\nkernel void light");
    expect(FP64 "#pragma clang fp contract(off)\n" LIGHT, "", "error", "refused");
    expect(FP64 "#pragma pack(1)\n" LIGHT, "", "error", "refused");
    expect(KERNEL("spare", "double x = __COUNTER__;") KERNEL("k", "a[0] = __COUNTER__;"), "",
           "error", "refused: line 2 uses __COUNTER__");
}
