/* What the analysis makes of a kernel. Conditions need a compiler, so e2e/ covers those. */
#include "clc/behaviour.h"
#include "clc/preprocess.h"

#include <criterion/criterion.h>

struct study {
    struct arena arena;
    const char *source;
    const char *options;
    struct behaviour behaviour;
};

static void run(void *context)
{
    struct study *study = context;
    struct tokens code =
        preprocess(&study->arena, study->source, study->options, (struct compiler){0}).tokens;
    study->behaviour =
        behaviour_of(&study->arena, program_behaviour_of(&study->arena, &study->arena, code), "k");
}

static struct behaviour study_of(const char *source, const char *options)
{
    struct study study = {.source = source, .options = options};
    if (!arena_try(&study.arena, run, &study))
        study.behaviour.dependence = DEPENDENCE_UNKNOWN;
    arena_free(&study.arena);
    return study.behaviour;
}

#define K(body) "\n__kernel void k(__global int *o) { " body " }\n"

static void expect_all(enum group_dependence expected, const char *const *sources)
{
    for (; *sources; sources++)
        cr_expect_eq(study_of(*sources, "").dependence, expected, "%s", *sources);
}

#define EXPECT_ALL(dependence, ...) expect_all(dependence, (const char *const[]){__VA_ARGS__, NULL})

Test(behaviour, blind_kernels)
{
    EXPECT_ALL(
        DEPENDS_ON_NOTHING, K("o[get_global_id(0)] = convert_int_sat(sqrt(2.f)) + (int)(1.e+3f);"),
        K("/* barrier() */ o[0] = sizeof(\"get_local_id\"); // __local\n"),
        K("if (o) (*o)++; atomic_inc((volatile __global int *)o);"),
        "__kernel void other(__local int *t) { barrier(1); }" K(""),
        "void unused(__local int *o);\ntypedef struct { int x; } T;" K("T t = (T){1}; (T)(t);"),
        "#define A get_local_id(0)\n#undef A\n#define A 1" K("*o = A;"),
        "#define A A + B\n#define B A" K("int A;"), "#define S(x) #x" K("printf(S(barrier(1)));"));
}

Test(behaviour, kernels_that_read_ids)
{
    EXPECT_ALL(
        DEPENDS_ON_IDS, K("*o = get_num_groups(0);"), K("*o = get_lo\\\r\ncal_id(0);"),
        K("// \r*o = get_local_id(0);\n"), K("*o = '\"' + get_local_id(0) + '\"';"),
        "int f(void);" K(
            "*o = f();") "int g(void) { return get_group_id(0); } int f(void) { return g(); }",
        "#define C(a, b) a##b\n#define D(a, b) C(a, b)\n#define L local" K(
            "*o = D(D(get_, L), _id)(0);"),
        "#define C(a, b, c) a##b##c" K("*o = C(get_local, , _size)(0);"),
        "#define F(x) x\n#define G F" K("*o = G(get_local_id)(0);"),
        "#define V(f, ...) f(__VA_ARGS__)" K("*o = V(min, 1, get_local_id(0));"),
        "#define sqrt(x) get_local_id(x)" K("*o = sqrt(0);"));
    cr_expect_eq(study_of(K("*o = ID(0);"), "-w -D ID=get_local_id").dependence, DEPENDS_ON_IDS);
    cr_expect_eq(study_of(K("*o = min(0);"), "-Dmin(x)=get_local_id(x)").dependence,
                 DEPENDS_ON_IDS);
}

Test(behaviour, kernels_that_cooperate)
{
    EXPECT_ALL(DEPENDS_ON_PEERS, K("barrier(1);"), K("local int t;"), K("mem_fence(1);"),
               K("*o = work_group_reduce_add(1);"), K("*o = get_sub_group_size();"),
               K("*o = intel_sub_group_shuffle(1, 2);"), K("volatile __global int *v = o;"),
               "typedef __local int *P; typedef P Q; __kernel void k(Q t) {}",
               "struct S { __local int *p; };" K("struct S s;"),
               "__kernel void other(void) <% barrier(1); %>" K("other();"));
}

Test(behaviour, anything_in_doubt)
{
    EXPECT_ALL(DEPENDENCE_UNKNOWN, K("*o = vendor_lane_id();"), K("*o = (vendor_lane_id)();"),
               K("*o = __builtin_thread();"), K("asm(\"\");"),
               K("__attribute__((address_space(3))) int t;"), K("[[clang::opencl_local]] int t;"),
               K("*o = get_lo?\?/\ncal_id(0);"), K("*o = get_lo\\ \ncal_id(0);"),
               K("\xC2\xA0local int t;"), K("*o = 1; }"), "int f(void);" K("*o = f();"),
               "extern int lane;" K("*o = lane;"), "#pragma push_macro(\"A\")" K(""),
               "_Pragma(\"pop_macro(\\\"A\\\")\")" K(""), "#include \"never_flattened.h\"" K(""),
               "#define F(x) x" K("F(1, 2);"), "#define F(rest...) rest" K("F(1);"),
               "void other(void) {}");
    cr_expect_eq(study_of(K(""), "-include x.h").dependence, DEPENDENCE_UNKNOWN);
    cr_expect_eq(study_of(K(""), "-cl-std=CLC++").dependence, DEPENDENCE_UNKNOWN);
    cr_expect_eq(study_of(K(""), "-D \"A=b c\"").dependence, DEPENDENCE_UNKNOWN);
}

Test(behaviour, harmless_extensions)
{
    EXPECT_ALL(DEPENDS_ON_NOTHING,
               K("*o = arm_dot(1, 2) + dot_acc_sat(1, 2, 3) + amd_bfe(1, 2, 3);"),
               K("*o = bitfield_insert(1, 2, 3, 4) + __FAST_RELAXED_MATH__;"),
               "#pragma promote_to_registers" K("_Pragma(\"unroll 2\") for (;;) {}"),
               K("int x __attribute__((__unused__)), work_group_size;"));
    EXPECT_ALL(DEPENDENCE_UNKNOWN, K("*o = amd_lane_id();"), K("*o = __COUNTER__;"),
               "#pragma clang loop vectorize(enable)" K(""),
               "#define J(a, b) a##b\n#define C(a, b) J(a, b)" K("*o = C(LANE_, CHAR_BIT);"));
}

Test(behaviour, reserved_names_are_known_only_if_the_program_declares_them)
{
    EXPECT_ALL(DEPENDS_ON_NOTHING, K("int __a = 1, *__b, __c[2]; *o = __a + *__b + __c[0];"),
               K("typedef struct __s { int __m; } __t; const __t *const __p; *o = __p->__m;"),
               K("union u { int a; } const __u = {1}; int __attribute__((unused)) __v, (*__w)[2];"),
               "enum { __A, __B = 2 };" K("*o = __B; goto __end; __end:;"),
               "#define OWN(x) __##x\nint __f(int __x) { return __x; }" K("*o = OWN(f)(1);"));
    EXPECT_ALL(DEPENDENCE_UNKNOWN, K("*o = 2 * __lane;"), K("*o = min(1, __lane);"),
               K("int a[] = {__lane, __lane};"), K("int __shared x;"), K("int __shared *x;"),
               K("int a = (1, __lane);"), "int __builtin_lane(void);" K("__builtin_lane();"));
}

Test(behaviour, volatile_memory_beside_atomics)
{
#define WITH_ATOMIC(body) \
    "__kernel void k(volatile __global int *v, __global int *o) { atomic_inc(v); " body " }"
    EXPECT_ALL(
        DEPENDS_ON_NOTHING, WITH_ATOMIC(""), WITH_ATOMIC("v += 2; *o = *v + v[1];"),
        WITH_ATOMIC("volatile __global int *w = (volatile __global int *)o; atomic_dec(w);"));
    EXPECT_ALL(DEPENDS_ON_PEERS, WITH_ATOMIC("v[o[0]] += 1;"), WITH_ATOMIC("*(v + 1) = 1;"),
               WITH_ATOMIC("++*v;"), WITH_ATOMIC("((volatile __global int *)o)[0] = 1;"),
               "typedef volatile int V;" WITH_ATOMIC("__global V *w = o;"));
}

Test(behaviour, runaway_macros_are_given_up_on)
{
    EXPECT_ALL(DEPENDENCE_UNKNOWN,
               "#define T(x) x x x x x x x x x x" K("T(T(T(T(T(T(T(T(T(T(;))))))))))"));
}

Test(behaviour, program_scope_state)
{
    const char *with[] = {
        "__global int n;" K(""),        "int n = 1;" K(""),
        "struct S { int x; } s;" K(""), "__constant int *p = 0;" K(""),
        "struct { int x; } s;" K(""),   "void f(void) { static __global int n; }" K("")};
    const char *without[] = {"__constant int t[2] = {1, 2 * 3}, u = 1;" K(""),
                             "struct S { int x; }; enum { A };;" K(""),
                             "const sampler_t s = 0; static inline int *f(int *p);" K("")};
    for (size_t i = 0; i < COUNT_OF(with); i++)
        cr_expect(study_of(with[i], "").has_state, "%s", with[i]);
    for (size_t i = 0; i < COUNT_OF(without); i++) {
        struct behaviour behaviour = study_of(without[i], "");
        cr_expect(!behaviour.has_state && behaviour.dependence == DEPENDS_ON_NOTHING, "%s",
                  without[i]);
    }
}

Test(fingerprint, ignores_layout_alone)
{
    uint64_t plain = source_fingerprint("#define F(x) x\nint a = b + +c;");
    cr_expect_eq(
        plain, source_fingerprint("\xEF\xBB\xBF # define F(x) \\\r\n x // y\r\nint a=b+ /**/+c;"));
    cr_expect_neq(plain, source_fingerprint("#define F (x) x\nint a = b + +c;"));
    cr_expect_neq(plain, source_fingerprint("#define F(x) x int a = b + +c;"));
    cr_expect_neq(plain, source_fingerprint("#define F(x) x\nint a = b ++c;"));
}
