"""Launches seeded random kernels that use barriers and local memory, and have no race.

Usage: cooperating.py SEED KERNELS. It prints each launch's code and result digest as JSON.
"""

import hashlib
import json
import random
import sys

import lab
import numpy as np

SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"
PRELUDE = f"""
typedef struct {{ uint a; float f; uint pair[2]; }} record;
uint size(void) {{ return get_local_size(0) * get_local_size(1) * get_local_size(2); }}
uint me(void);
uint swap(__local uint *t, uint v, const uint by)
{{
    t[me()] = v; {SYNC}
    v = t[(me() + by) % size()]; {SYNC}
    if (by % 3 == 0) return v + 1;
    t[me()] = v * 3; {SYNC}
    v ^= t[0]; {SYNC}
    return v;
}}
void bump(__local uint *t, uint *p, uint list[3]) {{ *p += swap(t, *p, 1); list[1] += *p; }}
uint me(void)
{{
    return get_local_id(0) +
           get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}}
"""
OPENING = """__kernel void k(__global uint *out, uint n, __local uint *t)
{
    __local uint total;
    const uint steps = 3;
    uint v = get_global_id(0) * 7 + get_global_id(1) * 11 + get_global_id(2), w = n, *p = &w;
    uint list[3] = {1, v, get_global_size(1)};
    const record first = {v, 0.1f, {2, 3}};
    record r = first;
    uint4 q = (uint4)(v, 1, 2, get_num_groups(0));
    for (int d = 2, stride = 1; d >= 0; stride *= get_global_size(d--))
        out += stride * (get_global_id(d) - get_global_offset(d));
"""
CLOSING = (
    "*out = v + w + n + list[0] + list[1] + list[2] + r.a + as_uint(r.f) + q.x + q.y + q.w;\n}"
)


class Kernel:
    def __init__(self, rng):
        self.rng = rng
        self.names = 0

    def value(self):
        simple = ["v", "w", "*p", "n", "me()", "list[v % 3]", "r.pair[w & 1]", "q.y", "steps"]
        return self.rng.choice([*simple, "get_group_id(0)", "get_local_id(1)"])

    def uniform(self, counter):
        shift, period = self.rng.randrange(9), self.rng.randint(2, 3)
        return f"({counter} + get_group_id(0) + {shift}) % {period} == 0"

    def plain(self):
        a, b = self.value(), self.value()
        return self.rng.choice(
            [
                f"v = v * 31 + {a};",
                f"*p ^= {a} + {b};",
                f"n += {a} & 7;",
                f"list[{a} % 3] += {b};",
                f"r.f = r.f * 0.7f + ({a} & 255); r.a++;",
                f"q.xy = q.yx + (uint2)({a});",
                f"p = {a} & 1 ? &w : &r.a;",
                f"for (uint j = 0;; j++) {{ if (j > {a} % 4) break; "
                "if (j & 1) continue; w += j; }",
                f"switch ({a} % 3) {{ case 0: v++; break; case 1: w++; default: v ^= 5; }}",
                "{ uint v = w + 1; list[0] += v; }",
            ]
        )

    def exchange(self):
        self.names += 1
        name, a = f"x{self.names}", self.value()
        return self.rng.choice(
            [
                f"t[me()] = {a}; {SYNC} const uint {name} = t[size() - 1 - me()]; "
                f"{SYNC} v += {name};",
                f"uint {name} = {a}, *{name}p = &{name}; {SYNC} v ^= *{name}p;",
                f"v += 2 * swap(t, {a}, {self.rng.randrange(7)});",
                f"uint {name} = swap(t, swap(t, {a}, 2), steps); w += {name};",
                "bump(t, &v, list);",
                f"if (me() == 0) total = 0; {SYNC} atomic_add(&total, {a}); "
                f"{SYNC} w += total; {SYNC}",
            ]
        )

    def jump(self, counter):
        when = self.uniform(counter or "1")
        leave = "{ *out = v; return; }"
        choices = [f"if ({when}) {leave}", f"for (int j = 0; j < 2; j++) if ({when} && j) {leave}"]
        if counter:
            choices += [f"if ({when}) break;", f"if ({when}) continue; else v++;"] * 2
            choices += [f"switch (1) {{ case 1: if ({when}) continue; break; }}"]
            # Items may part ways, so long as none of them meets another barrier in this round.
            choices += [f"{SYNC} if (v & 1) continue; w += 9; continue;"]
        return self.rng.choice(choices)

    def block(self, depth, counter):
        return (
            "{ "
            + "\n".join(self.statement(depth, counter) for _ in range(self.rng.randint(2, 4)))
            + " }"
        )

    def statement(self, depth, counter):
        kind = self.rng.choices(range(5), [4, 4, 1, 2 * (depth < 2), 2 * (depth < 2)])[0]
        if kind < 3:
            return [self.plain, self.exchange, lambda: self.jump(counter)][kind]()
        if kind == 3:
            branch = f"if ({self.uniform(counter or '0')}) {self.block(depth + 1, counter)}"
            return branch + self.rng.choice(["", f" else {self.block(depth + 1, counter)}"])
        i = f"i{depth}"
        body = self.block(depth + 1, i)
        return self.rng.choice(
            [
                f"for (uint {i} = 0; {i} < steps; {i}++) {body}",
                f"{{ uint {i} = 0; for (; ++{i} < 4;) {body} }}",
                f"{{ uint {i} = 0; while (swap(t, {i}++, 3) < 4) {body} }}",
                f"{{ uint {i} = 0; do {body} while (++{i} < 2); }}",
            ]
        )

    def source(self, local):
        required = ", ".join(map(str, (local + [1, 1])[:3]))
        attribute = f"__attribute__((reqd_work_group_size({required})))" * (self.rng.random() < 0.3)
        body = [self.statement(0, None) for _ in range(3)] + [self.exchange()]
        return PRELUDE + attribute + OPENING + "\n".join(body) + "\n" + CLOSING


def launch_one(rng):
    local = rng.choice([[256], [135], [257], [16, 16], [7, 19], [32, 5], [4, 6, 7], [5, 5, 9]])
    size = [length * rng.randint(1, 3) for length in local]
    offset = [rng.randrange(9) for _ in local] if rng.random() < 0.4 else None
    source = Kernel(rng).source(local)
    kernel, out = lab.kernel(source), lab.words(int(np.prod(size)) + lab.GUARD)
    kernel.set_args(out, np.uint32(5), lab.cl.LocalMemory(4 * int(np.prod(local))))
    code = lab.launch(kernel, size, local, offset)
    return {"code": code, "digest": hashlib.sha1(lab.read(out)).hexdigest(), "source": source}


seeded = random.Random(int(sys.argv[1]))
print(json.dumps([launch_one(seeded) for _ in range(int(sys.argv[2]))]))
