"""Checks every id of every work-item against what OpenCL 2.0 defines, computed on the host.

Usage: ranges.py OPTIONS LAUNCH...   A launch is KERNEL:GLOBAL:LOCAL[:OFFSET], as in ids:9x5:4x2.
It prints "right", "wrong" or the error code for each.
"""

import sys

import lab
import numpy as np

WORDS = 28
SOURCE = """
#ifndef VERSION_2
#define ENQUEUED(d) 0
#define LINEAR_IDS 0
#else
#define ENQUEUED(d) get_enqueued_local_size(d)
#define LINEAR_IDS get_local_linear_id() + 1000 * get_global_linear_id()
#endif
#define FLAT(id, size) ((id(2) * size(1) + id(1)) * size(0) + id(0))
#define PLACE(d) (get_global_id(d) - get_global_offset(d))
#define ITEMS (get_local_size(0) * get_local_size(1) * get_local_size(2))

/* It adds, so that an item which runs twice is seen. */
void note(__global uint *out, uint from_peers)
{
    __global uint *o = out + 28 * FLAT(PLACE, get_global_size);
    for (uint d = 0; d < 3; d++, o += 8) {
        o[0] += get_global_id(d);  o[1] += get_global_size(d);  o[2] += get_global_offset(d);
        o[3] += get_local_id(d);   o[4] += get_local_size(d);   o[5] += ENQUEUED(d);
        o[6] += get_group_id(d);   o[7] += get_num_groups(d);
    }
    o[0] += LINEAR_IDS;  o[1] += get_work_dim();  o[2] += from_peers;  o[3] += 1;
}

__kernel void ids(__global uint *out) { note(out, 0); }

/* The position of the item at the other end of the group. */
__kernel void mirror(__global uint *out)
{
    __local uint t[128];
    uint l = FLAT(get_local_id, get_local_size);
    t[l] = FLAT(PLACE, get_global_size);
    barrier(CLK_LOCAL_MEM_FENCE);
    note(out, t[ITEMS - 1 - l]);
}

/* The sum of the group's positions, with barriers in a loop. */
__kernel void sum(__global uint *out)
{
    __local uint t[128];
    uint l = FLAT(get_local_id, get_local_size);
    t[l] = FLAT(PLACE, get_global_size);
    for (uint step = 1; step < ITEMS; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % (2 * step) == 0 && l + step < ITEMS)
            t[l] += t[l + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    note(out, t[0]);
}
"""


def expected(name, sizes, has_version_2):
    dimensions = len(sizes[0])
    size, local, offset = (
        np.array(it + [fill] * (3 - dimensions))[:, None] for it, fill in zip(sizes, (1, 1, 0))
    )

    def flat(ids, lengths):
        return (ids[2] * lengths[1] + ids[1]) * lengths[0] + ids[0]

    place = np.indices(size[::-1, 0]).reshape(3, -1)[::-1]
    group, inside = np.divmod(place, local)
    groups = -(-size // local)
    own_size = np.minimum(local, size - group * local)
    from_peers = {
        "ids": 0,
        "mirror": flat(group * local + own_size - 1 - inside, size),
        "sum": np.bincount(flat(group, groups), flat(place, size))[flat(group, groups)],
    }[name]
    rows = [place + offset, size, offset, inside, own_size, local * has_version_2, group, groups]
    linear = (flat(inside, own_size) + 1000 * flat(place, size)) * has_version_2
    columns = [row[d] for d in range(3) for row in rows] + [linear, dimensions, from_peers, 1]
    return np.stack(np.broadcast_arrays(*columns), 1).astype(np.uint32).ravel()


def outcome(program, launch, has_version_2):
    name, *texts = launch.split(":")
    sizes = [[int(length) for length in text.split("x")] for text in texts]
    count = WORDS * int(np.prod(sizes[0]))
    kernel, out = lab.cl.Kernel(program, name), lab.words(count + lab.GUARD)
    kernel.set_arg(0, out)
    code = lab.launch(kernel, *sizes)
    wanted = expected(name, [*sizes, [0] * len(sizes[0])], has_version_2)
    added = lab.read(out) - np.uint32(lab.UNTOUCHED)
    return code or ("right" if (added == np.pad(wanted, (0, lab.GUARD))).all() else "wrong")


def main(options, *launches):
    has_version_2 = "-cl-std" in options
    program = lab.build(SOURCE, options + " -D VERSION_2" * has_version_2)
    print(*(outcome(program, launch, has_version_2) for launch in launches))


main(*sys.argv[1:])
