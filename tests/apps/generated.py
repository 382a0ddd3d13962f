"""Launches seeded random kernels at random geometries.

Usage: generated.py SEED PROGRAMS [reference] [small]
It prints, as JSON, each launch's code, a digest of its buffer, and what its kernel can observe.
"""

import hashlib
import json
import random
import sys
from pathlib import Path

import lab
import numpy as np

LARGEST_GROUP = 128 if "small" in sys.argv else 2048
IDS = ["get_local_id", "get_local_size", "get_group_id", "get_num_groups"]
PRELUDE = """
#define JOIN(a, b) a##b
#define APPLY(f, ...) f(__VA_ARGS__)
#define FIRST(a, b) a
typedef __local uint *shared_words;
size_t place(void)
{
    size_t at = 0;
    for (int d = 2; d >= 0; d--)
        at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return at;
}
"""


class Program:
    def __init__(self, rng, folder):
        self.rng = rng
        self.folder = folder
        self.text = PRELUDE
        self.options = f"-I {folder}"
        self.names = 0

    def fresh(self):
        self.names += 1
        return f"name{self.names}"

    def disguise(self, function, argument):
        """An expression that calls the function, in a way that a plain search might miss."""
        name = self.fresh()
        call = f"{function}({argument})"
        style = self.rng.randrange(10)
        if style == 0:
            self.text += f"uint {name}(void) {{ return {call}; }}\n"
            self.text += f"uint {name}b(void) {{ return {name}(); }}\n"
            return f"{name}b()"
        if style == 1:
            return f"JOIN({function[:5]}, {function[5:]})({argument})"
        if style == 2:
            return f"{function[:3]}\\\n{function[3:]} /* */ ({argument})"
        if style == 3:
            self.options += f" -D {name}={function}"
            return f"{name}({argument})"
        if style == 4:
            (self.folder / f"{name}.h").write_text(f"#pragma once\n#define {name} {call}\n")
            self.text += f'#include "{name}.h"\n#include <{name}.h>\n'
            return name
        if style == 5:
            self.text += f"#if __OPENCL_VERSION__ >= 110\n#define {name} {call}\n"
            self.text += f"#else\n#define {name} 0\n#endif\n"
            return name
        if style == 6:
            return f"APPLY({function}, {argument})"
        if style == 7:
            self.text += f"%:define {name}(x) {function[:4]}%:%:x\n"
            return f"{name}({function[4:]})({argument})"
        return call

    def decoy(self):
        """Names what the kernel does not use."""
        return self.rng.choice(
            [
                "/* barrier(CLK_LOCAL_MEM_FENCE); */",
                "// a comment that goes on \\\n v += get_local_id(0);",
                "v += FIRST(1, get_group_id(0));",
                "#ifdef NOT_DEFINED\n barrier(CLK_LOCAL_MEM_FENCE);\n#endif",
                'v += sizeof("__local");',
            ]
        )

    def cooperate(self):
        style = self.rng.randrange(3)
        lid = "get_local_id(0) + get_local_id(1) + get_local_id(2)"
        return [
            ["__local uint t[1];", "JOIN(lo, cal) uint t[1];"][style == 1],
            "shared_words s = t;" if style == 2 else "__local uint *s = t;",
            f"if ({lid} == 0) *s = v;",
            "bar\\\nrier(CLK_LOCAL_MEM_FENCE);",
            "v ^= *s * 7;",
        ]

    def add_kernel(self, name, sight):
        body = [f"uint v = {self.disguise('get_global_id', self.rng.randrange(3))} * 2654435761u;"]
        body.append(self.decoy())
        for _ in range(self.rng.randint(1, 4) if sight != "nothing" else 0):
            read = self.disguise(self.rng.choice(IDS), self.rng.randrange(3))
            body.append(f"v = v * 31 + {read};")
        if sight == "peers":
            body += self.cooperate()
        body.append(f"out[{lab.GUARD} + place()] += v;")
        self.text += f"__kernel void {name}(__global uint *out)\n{{\n" + "\n".join(body) + "\n}\n"


def geometry(rng):
    dimensions = rng.randint(1, 3)
    local = [5000]
    while not 13 <= np.prod(local) <= LARGEST_GROUP:
        local = [rng.choice([1, 2, 3, 7, 8, 16, 30, 65, 135, 256, 1024]) for _ in range(dimensions)]
    size = [length * rng.randint(1, 3) for length in local]
    is_even = rng.random() < 0.8
    if not is_even:
        size[local.index(max(local))] += 1
    offset = [rng.randrange(50) for _ in local] if rng.random() < 0.4 else None
    return size, local, offset, is_even


def launches_of(rng, number):
    folder = Path(f"headers{number}").resolve()
    folder.mkdir(exist_ok=True)
    program = Program(rng, folder)
    sights = {f"{sight}{number}": sight for sight in ("nothing", "ids", "peers")}
    for name, sight in sights.items():
        program.add_kernel(name, sight)
    built = lab.build(program.text, program.options)
    for name, sight in sights.items():
        kernel = lab.cl.Kernel(built, name)
        for _ in range(3):
            size, local, offset, is_even = geometry(rng)
            # An unrestricted device refuses uneven groups too, so it is left to choose its own.
            if not is_even and sight == "nothing" and "reference" in sys.argv:
                local = None
            out = lab.words(int(np.prod(size)) + 2 * lab.GUARD)
            kernel.set_arg(0, out)
            code = lab.launch(kernel, size, local, offset)
            data = lab.read(out)
            guards = np.concatenate([data[: lab.GUARD], data[-lab.GUARD :]])
            yield {
                "launch": [name, size, local, offset],
                "sight": sight,
                "is_even": is_even,
                "code": code,
                "digest": hashlib.sha1(data).hexdigest(),
                "is_in_bounds": bool((guards == lab.UNTOUCHED).all()),
            }


def main():
    rng = random.Random(int(sys.argv[1]))
    print(json.dumps([one for n in range(int(sys.argv[2])) for one in launches_of(rng, n)]))


main()
