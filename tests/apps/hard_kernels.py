"""Small kernels that are easy to repair wrongly. Usage: hard_kernels.py [NAME]...

It launches each with groups of 96, and prints its code and the digest of its result as JSON.
With --write FOLDER it saves their sources instead, each as a kernel "k".
"""

import hashlib
import json
import sys
from pathlib import Path

GROUP = 96
HELPERS = """
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define MINE out[get_global_id(0)]
#define MIRROR (95 - get_local_id(0))
uint rotated(__local uint *t, uint v)
{
    uint l = get_local_id(0);
    SYNC; t[l] = v + 1; SYNC;
    v = t[(l + 1) % 96]; SYNC;
    return v;
}
"""
OPENING = "__local uint t[96]; uint l = get_local_id(0); t[l] = 3 * l + 1;"

# tests/samples/folded-* were made from some of these, which must therefore keep their text.
# name: (strategy, what comes before the kernel, its body). OPENING starts the body, or stands at @.
KERNELS = {
    "contract_in_kernel": ("fold", "", """
        #pragma OPENCL FP_CONTRACT OFF
        @ SYNC; float a = 1.1f + t[MIRROR] * 0.017f, b = a * a; MINE = as_uint(a * a - b);"""),
    "contract_in_block": ("fold", "", """
        float a = 1.1f + l * 0.017f, b = a * a;
        {
            _Pragma("OPENCL FP_CONTRACT OFF")
            SYNC; MINE = as_uint(a * a - b);
        }
        MINE += as_uint(a * a - b);"""),
    "product_before_a_call": (
        "fold",
        "float minus(float x) { SYNC; return -x; } ",
        """__local float f[96]; f[l] = 1.1f + l * 0.017f; SYNC;
        float square = f[MIRROR] * f[MIRROR]; SYNC;
        MINE = as_uint(f[MIRROR] * f[MIRROR] + minus(square));""",
    ),
    "line_numbers": (
        "fold",
        "#define WHERE(x) (x) * 1000 + __LINE__\n#define J(a, b) a##b\n#define NAME(n) J(at, n)\n"
        "#ifdef NOT_DEFINED\n#endif\n",
        """SYNC; uint NAME(__LINE__) = 1; MINE = WHERE(
            __LINE__
        );
        #line 700
        MINE += __LINE__ * 1000000;""",
    ),
    "line_numbers_in_directives": (
        "fold",
        "#line 50\n#define HERE __LINE__\n#define START 300\n",
        """SYNC; MINE = 0;
        #if HERE < 55
        MINE += 1;
        #elif __LINE__ == 57
        MINE += 20;
        #elif HERE == 58
        MINE += 300;
        #else
        MINE += 4000;
        #endif
        #line START
        MINE += __LINE__ * 10000;""",
    ),
    "copies": ("fold", "", """
        __local uint4 v[24]; size_t start = 96 * get_group_id(0); MINE = l * l + start;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        event_t e[2] = {async_work_group_copy(v, (__global uint4 *)(out + start), 24, 0)};
        e[1] = async_work_group_strided_copy(t, out + start, 31, 3, 0);
        e[1] = async_work_group_copy(t + 40, out + start + 5, 7, e[1]);
        wait_group_events(2, e);
        uint sum = t[MIRROR] + v[l % 24].z; SYNC; t[l] = sum; SYNC;
        event_t back = async_work_group_strided_copy(out + 200 + get_group_id(0), t, 96, 2, 0);
        wait_group_events(1, &back);"""),
    "copies_in_helpers": (
        "fold",
        """event_t fetch(__local uchar to[], __global const uchar *from, int n)
        { return async_work_group_copy(to, from, n, (event_t)0); }
        void await(event_t e) { wait_group_events(1, &e); }""",
        """__global uint *own = out + 96 * get_group_id(0); uint sum = 0; MINE = 7 * l + 1;
        for (int i = 0; i < 3; i++) {
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            await(fetch((__local uchar *)t, (__global uchar *)(own + i), 301));
            sum = 3 * sum + t[MIRROR];
        }
        MINE = sum;""",
    ),
    "line_numbers_and_ids": ("virtualise", "", "@@ MINE = __LINE__ * 1000 + get_local_id(0);"),
    "read_before_a_call": ("fold", "", "MINE = t[l] * 1000 + rotated(t, l);"),
    "unmarked_reads": (
        "fold",
        """struct part { uint a; }; struct whole { struct part part; uint b; };
        uint spoil(struct part *p, uint2 *v) { SYNC; p->a += 3; *v += 5; return 1; }""",
        """struct part p = {l}; uint2 v = (uint2)(l, 2);
        uint n = as_int(t[l]) + rotated(t, l);
        n = 7 * n + as_uchar4((v.x)).x + spoil(&p, &v);
        struct whole listed = {p, spoil(&p, &v)}, named = {.part = p, .b = spoil(&p, &v)};
        uint3 joined = (uint3)(v, spoil(&p, &v));
        MINE = 7 * (7 * (7 * n + listed.part.a) + named.part.a) + joined.x;""",
    ),
    "effects_round_calls": ("fold", "uint mixed(uint a, uint b) { return a + 7 * b; }", """
        uint n = l, list[] = {t[l], rotated(t, 5), t[l]}, *p = &n;
        n = mixed(t[l]++, rotated(t, l)) + t[l] + list[0] + list[2];
        MINE = (l & 1 ? t[l] : 9) + (t[l] += 2, *p) + rotated(t, n) + (l && t[l] > 9);"""),
    "assignment_after_a_call": ("fold", "uint bump(uint *p) { SYNC; *p += 3; return *p; }", """
        uint n = l; n += bump(&n); t[l] += rotated(t, n); MINE = n + t[l];"""),
    "operands_of_any_type": (
        "fold",
        """typedef struct { uint a; float4 v; } pair;
        uint use(pair p, __local uint *at, size_t s, float2 f, uint x)
        { return p.a + p.v.y + *at + s + f.x + x; }
        void spoil(pair *p, size_t *s) { p->a = 0; p->v = 0; *s = 0; }""",
        """pair p = {l, (float4)(l)}; size_t s = l; __local uint *at[1] = {t + l};
        typedef uchar pair; __private size_t *q = &s;
        MINE = use(p, at[0], *q, p.v.xy, rotated(t, l)); spoil(&p, &s);""",
    ),
    "alignment": ("fold", "typedef uchar __attribute__((aligned(8))) wide;", """
        __attribute__((aligned(16))) uchar a[3], b[5]; uchar c[7] __attribute__((aligned(32)));
        wide d = l; a[0] = b[0] = c[0] = l; SYNC;
        MINE = (size_t)a % 16 + (size_t)b % 16 + (size_t)c % 32 + (size_t)&d % 8 + a[0] + d;"""),
    "named_like_a_handle": ("fold", "typedef uint image3d_like_t, sampler_t2;", """
        image3d_like_t a = l; sampler_t2 b = 2 * l; SYNC; MINE = a + b;"""),
    "constants_with_effects": ("fold", "", """
        const int one = (atomic_inc(out + 200), 1), none = 0 * atomic_inc(out + 201), two = 2;
        const uint own = l, table[two] = {4, 5}; SYNC; \
MINE = one + none + own + table[l % two];"""),
    "hidden_types": (
        "fold",
        """typedef float real; struct box { real x; };
        real halved(struct box b) { SYNC; return b.x / 2; }""",
        """struct box b = {l}; typedef int real; struct box { char c; } other = {3};
        { int uchar2 = 1; real r = halved(b) * 2; MINE = r + other.c + uchar2; }""",
    ),
    "hidden_variables": ("fold", "__constant uint n = 5; enum { E = 2 };", """
        uint sum = n + E; uint n = l; SYNC;
        { sum += n; __private uint n = 7; enum { E = 9 }; SYNC; sum += n + E; }
        for (uint n = 0; n < 2; n++) { SYNC; sum += n; const uint l = 1; sum += l; }
        MINE = sum + n + E + l;"""),
    "types_with_variables": ("fold", "", """
        union { float f; uint u; } a, b = {.u = l}; enum side { LEFT, RIGHT } side = l & 1;
        struct __attribute__((packed)) { char c; uint n; } tight = {1, l}; a.f = l; SYNC;
        MINE = a.u + b.u + (side == RIGHT) + sizeof tight + tight.n;"""),
    "declarators": ("fold", "", """
        uint grid[2][3] = {{l}, {1, l}}, (*row)[3] = grid + 1, *const restrict p = &grid[0][0];
        const uint *const list[] = {p, *row}, (plain) = l; char text[] = "ab";
        uint sized[sizeof l]; sized[3] = l; text[l & 1]++; SYNC;
        MINE = (*row)[1] + *list[0] + plain + text[0] + sizeof text + sized[3];"""),
    "pointer_outlives_name": ("fold", "", """
        uint *p; { uint own = l; p = &own; SYNC; *p += t[MIRROR]; SYNC; MINE = *p; }"""),
    "parameters": (
        "fold",
        """static inline __local uint *const at(__local uint [], const uint, uint [2][2]);
        uint twice(uint result) { SYNC; return 2 * result; }
        static inline __local uint *const at(__local uint a[96], const uint i, uint m[2][2])
        { SYNC; a += i; m[1][1] = i; return a; }""",
        "uint m[2][2]; out += 1; uint v = *at(t, MIRROR, m); MINE = twice(v) + m[1][1];",
    ),
    "barrier_that_none_reaches": (
        "fold",
        """void store(__local uint *t, uint v, uint waits)
        { t[get_local_id(0)] += v; if (waits == 0) return; SYNC; }""",
        """uint never = out[300] + 1 == 0; store(t, l, 1);
        if (l % 32 < 5) store(t, 77, never);
        SYNC; MINE = t[MIRROR];""",
    ),
    "rounds_that_differ": ("fold", "void wait_if(uint asked) { if (asked) SYNC; }", """
        for (uint i = 0; i < l % 3; i++) { t[l]++; wait_if(out[300] + 1 == 0); }
        SYNC; MINE = t[MIRROR];"""),
    "reduction_in_a_helper": (
        "fold",
        """uint sum_of(__local uint *t) {
            SYNC;
            for (uint l = get_local_id(0), half_way = 48; half_way > 2; half_way /= 2) {
                if (l < half_way) t[l] += t[l + half_way];
                SYNC;
            }
            return t[0] + t[1] + t[2];
        }""",
        "MINE = sum_of(t);",
    ),
    "textbook_reduction": (
        "fold",
        """uint first_sum(__local uint *t) {
            uint l = get_local_id(0); SYNC;
            for (uint step = 32; step; step >>= 1) { if (l < step) t[l] += t[l + step]; SYNC; }
            return *t;
        }""",
        "MINE = first_sum(t);",
    ),
    "sum_in_a_long_loop": ("fold", "", """
        __local float f[96]; __global float *far = (__global float *)out + 256; float sum = 0;
        f[l] = 1 / (l + 3.f); SYNC;
        for (long i = 0; i < out[300] % 199; i++) sum += f[i] * (far[i + l] / 1e18f);
        SYNC; MINE = as_uint(sum);"""),
    "padded_struct": (
        "fold",
        "typedef struct { uint a[2]; uchar x; } odd;\nodd same(const odd s) { SYNC; return s; }",
        "odd r = same((odd){{1, l}, l}); MINE = r.a[1] * 1000 + r.x;",
    ),
    "struct_copied_last": (
        "fold",
        """typedef struct { uint a, rest[4]; } big;
        uint raise(big *s) { s->a += 5; return 1; }
        uint raise_later(big *s) { SYNC; return raise(s); }
        uint add(big s, uint v) { return s.a + v; }
        uint add_later(big s, uint v) { SYNC; return s.a + v; }""",
        "big s = {l}; MINE = add(s, raise_later(&s)); MINE += 100 * add_later(s, raise(&s));",
    ),
    "designators_in_order": ("fold", "typedef struct { uint a, b; } two;", """
        two s = {.a = t[l], .b = rotated(t, l)}; uint list[] = {[0] = t[l], [2] = rotated(t, 7)};
        MINE = s.a + 3 * s.b + 9 * list[0];"""),
    "call_as_a_test": ("fold", "", """
        MINE = rotated(t, l) > 9 ? 4 : 5; if (rotated(t, l) & 1 && l < 50) MINE += l;
        """),
    "variable_hides_its_type": ("fold", "typedef uint num;", """
        SYNC; num own = 2 * l, num = l, *p = &own; MINE = num + *p;"""),
    "ways_out": ("fold", "", """
        for (uint i = 0; i < 3; i++, SYNC) { if (i == 1) continue; t[l] += i; }
        MINE = t[MIRROR];
        __attribute__((opencl_unroll_hint(2))) for (uint i = 0; i < 4; i++)
            switch (l % 5) { case 0: if (i == 2) return; else break; default: MINE++; }
        if (l & 1) return; else MINE *= 3;"""),
    "continue_in_a_switch": ("fold", "", """
        MINE = 0;
        for (uint i = 0; i < 3; i++) { SYNC; switch (l % 3) { case 1: continue; } MINE += i; }"""),
    "array_parameters_before_a_call": (
        "fold",
        """typedef struct { uint x; } cell;
        uint cleared(cell *c) { SYNC; c->x = 0; return 1; }
        uint first(__local uint a[], uint n) { return a[0] + n; }
        uint sum(cell c[], __local uint a[])
        { return c->x + vload2(get_local_id(0) / 2, a).x + first(a, cleared(c)); }""",
        """cell c = {l}; const uint size = sizeof(get_local_id(0)); SYNC;
        MINE = sum(&c, t) + size;""",
    ),
    "standard_macros": ("fold", "float same(float x) { return x + get_local_id(0); }", """
        float low = -INFINITY, high = HUGE_VALF; uint4 v = (uint4)(l); SYNC;
        MINE = as_uint(same(fmax(low, as_float(as_uint(l * M_PI_F))))) + isnan(NAN) + isinf(high)
            + as_uint4(v).y + (MAXFLOAT > FLT_MAX) + true + CHAR_BIT + sizeof __func__;"""),
    "stray_semicolons": ("fold", ";\n#define STEP { t[l] += 2; }\n", """
        if (l < 50) { STEP; }; SYNC;; do STEP while (0); SYNC; if (l); MINE = t[MIRROR];"""),
    "hints": ("fold", "", """
        #pragma promote_to_registers
        uint own[2];
        #pragma unroll
        for (int i = 0; i < 2; i++) { own[i] = l + i; SYNC; }
        MINE = own[1];"""),
    "uniform_values": ("fold", "", """
        out += get_group_id(0) * 96; uint step = 1, sum = 0, i;
        for (i = get_local_size(0) / 32; i > 0; i--, sum += i) {
            SYNC; sum += t[(l + step) % 96]; step *= 2; sum += step; step++; SYNC; t[l] += sum;
        }
        if (get_group_id(0)) { SYNC; step += 7; } else sum++;
        do { SYNC; sum += t[MIRROR] * step; } while (step > 1000);
        out[l] = sum + step + i;"""),
    "almost_uniform_values": (
        "fold",
        "uint count(uint n) { uint c = 0; c += 2; if (n) SYNC; return c; }",
        """uint a = 1, b = 2, c = 3, d = 4, e = 5, *p = &c, f = 0;
        if (l & 1) a++;
        for (uint i = 0; i < 2; i++) { SYNC; if (l % 3 == i) continue; b *= 3; }
        *p += l; d = a; e = t[l]; MINE = l;
        if (l % 5 == 0) { f = count(t[l] == 0); out += 0; }
        SYNC; if (l > 80) return;
        MINE = a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;""",
    ),
    "uniform_values_round_calls": ("fold", "", """
        uint a = 1, own = l, *p = &own, sum = a + rotated(t, l + a);
        sum += a * l, a += 2, *p += a, (a *= 3, sum = 3 * sum + rotated(t, a)), a--;
        uint before = a, turned = rotated(t, before + l), after = a + before;
        a += after; MINE = sum + *p + turned + after + a;"""),
    "uniform_values_in_callees": (
        "fold",
        """uint early(uint k) { uint c = 1; SYNC; c += 2; if (k & 1) return c; c *= 5; return c; }
        void add(__local uint *t) { uint c = 3; c++; t[get_local_id(0)] += c; SYNC; }""",
        """uint sum = early(l); add(t);
        if (get_group_id(0) + (l > 95)) add(t);
        MINE = sum + 100 * t[MIRROR];""",
    ),
    "counter_outlives_loop": ("fold", "", """
        uint i, sum = 0;
        for (i = 0; i < l % 5 + 1; i++) sum += i * l;
        SYNC; MINE = 100 * sum + i + t[MIRROR];"""),
    "step_from_a_struct": ("fold", "typedef struct { uint step, b[2]; } steps;", """
        const steps s = {2, {1, 3}}; uint sum = s.b[l & 1];
        for (uint i = 0; i < 5; i += s.step) { SYNC; sum += i * t[MIRROR]; }
        MINE = sum;"""),
    "reserved_names": (
        "resize",
        "#define OWN(x) __##x\ntypedef struct __s { uint __m; } __t; enum { __A = 1, __B };\n"
        "uint __f(__t *__p) { return __p->__m; }",
        "@@ uint __i = get_global_id(0), OWN(j) = __B; __t __v = {__i}; MINE = __f(&__v) + __j;",
    ),
    "reserved_names_and_barrier": ("fold", "", "uint __v = l; SYNC; MINE = __v + t[MIRROR];"),
    "names_like_built_ins": ("virtualise", "", """
        @@ uint work_group_size = get_local_size(0); MINE = work_group_size;"""),
}  # fmt: skip


def source_of(name):
    _, before, body = KERNELS[name]
    if "@@" in body:
        body = body.replace("@@", "")
    else:
        body = body.replace("@", OPENING) if "@" in body else OPENING + body
    return f"{HELPERS}{before}\n__kernel void {name}(__global uint *out) {{\n{body}\n}}\n"


def launch(name):
    import lab

    kernel, out = lab.kernel(source_of(name), name), lab.words(512)
    kernel.set_arg(0, out)
    code = lab.launch(kernel, [2 * GROUP], [GROUP])
    return code, hashlib.sha1(lab.read(out)).hexdigest()


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in KERNELS:
        (folder / f"{name}.cl").write_text(source_of(name).replace(f"void {name}(", "void k("))


if __name__ == "__main__" and sys.argv[1:2] == ["--write"]:
    write(Path(sys.argv[2]))
elif __name__ == "__main__":
    print(json.dumps({name: launch(name) for name in sys.argv[1:] or KERNELS}))
