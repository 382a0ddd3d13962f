#include "record/checksums.h"

#include "base/hash.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

static _Atomic size_t taken;

bool checksums_are_wanted(void)
{
    return settings.checksums > 0 && taken < settings.checksums;
}

void checksum_record(struct origin *origin, const char *kernel, uint32_t argument, struct rows data)
{
    struct trace_checksum model = {
        TRACE_HEAD(TRACE_CHECKSUM, trace_checksum),
        .number = (uint32_t)taken++,
        .argument = argument,
        .call = trace_text(origin->call->name),
        .kernel = trace_text_of(TRACE_KERNEL, kernel),
        .stack = origin_stack(origin),
        .bytes = (uint64_t)data.width * data.count,
    };
    for (size_t row = 0; row < data.count; row++)
        model.checksum =
            hash_bytes(model.checksum, (const char *)data.first + row * data.pitch, data.width);
    trace_intern(&model.head, sizeof model, NULL);
}
