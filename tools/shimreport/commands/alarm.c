#include "shimreport/commands/alarm.h"

#include "base/base.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/analyse/finders.h"
#include "shimreport/analyse/forecast.h"
#include "shimreport/format.h"

/* A gauge is one count of memory. Those from 0 up are CUDA's or HIP's devices. */
enum {
    GAUGE_WITH_DISK = -3, /* OpenCL's, and the disk that contained buffers fill first */
    GAUGE_KERNEL = -2,
    GAUGE_OPENCL = -1, /* its buffers belong to no one device */
};

struct gauge {
    int number;
    uint64_t bytes;
    uint64_t capacity;       /* 0 if it is not known */
    uint64_t disk_bytes;     /* the part of that which is not the device's */
    double bytes_per_second; /* of its growing sites */
    double seconds_left;
};

struct alarm alarm_new(void)
{
    return (struct alarm){g_array_new(FALSE, FALSE, sizeof(struct threshold)),
                          .forecasts = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void alarm_clear(struct alarm *alarm)
{
    g_array_unref(alarm->thresholds);
    g_hash_table_unref(alarm->forecasts);
}

void alarm_restart(struct alarm *alarm)
{
    g_hash_table_remove_all(alarm->forecasts);
}

static struct gauge *gauge_numbered(struct pool *pool, GPtrArray *gauges, int number)
{
    FOR_EACH (struct gauge, gauge, gauges) {
        if (gauge->number == number)
            return gauge;
    }
    struct gauge *gauge = POOL_NEW(pool, struct gauge);
    gauge->number = number;
    g_ptr_array_add(gauges, gauge);
    return gauge;
}

/* Not site by site: a buffer is contained where it was made, but may be held by a retain. */
static void account_for_containment(const struct report *now, GPtrArray *gauges)
{
    uint64_t contained = 0;
    uint64_t least_room = UINT64_MAX;
    FOR_EACH (const struct process, process, now->processes) {
        contained += process->contained_bytes;
        if (process->disk_bytes > 0)
            least_room = MIN(least_room, process->disk_bytes -
                                             MIN(process->contained_bytes, process->disk_bytes));
    }
    struct gauge *device = gauge_numbered(now->pool, gauges, GAUGE_OPENCL);
    contained = MIN(contained, device->bytes);
    if (least_room != UINT64_MAX) {
        struct gauge *both = gauge_numbered(now->pool, gauges, GAUGE_WITH_DISK);
        both->bytes = device->bytes;
        both->disk_bytes = contained + least_room;
        FOR_EACH (const struct site, leak, now->leaks) {
            if (kind_is_on_device(leak->kind) && leak->device == GAUGE_OPENCL)
                both->bytes_per_second += leak->bytes_per_second;
        }
    }
    device->bytes -= contained;
}

static GPtrArray *gauges_of(const struct report *now)
{
    struct pool *pool = now->pool;
    GPtrArray *gauges = pool_list(pool);
    FOR_EACH (const struct site, site, now->sites) {
        if (kind_is_on_device(site->kind))
            gauge_numbered(pool, gauges, site->device)->bytes += site->bytes;
    }
    FOR_EACH (const struct unfreed, unfreed, now->unfreed)
        gauge_numbered(pool, gauges, unfreed->site->device)->bytes += unfreed->bytes;
    FOR_EACH (const struct site, leak, now->leaks) {
        if (kind_is_on_device(leak->kind))
            gauge_numbered(pool, gauges, leak->device)->bytes_per_second +=
                site_growth_on_device(now, leak);
    }
    FOR_EACH (const struct process, process, now->processes) {
        if (process->kernel.source)
            gauge_numbered(pool, gauges, GAUGE_KERNEL)->bytes += process->kernel.bytes;
    }
    account_for_containment(now, gauges);
    return gauges;
}

static void update_forecast(struct alarm *alarm, const struct report *now, struct gauge *gauge,
                            bool is_last_reading)
{
    struct forecast *forecast =
        g_hash_table_lookup(alarm->forecasts, GINT_TO_POINTER(gauge->number));
    if (!forecast) {
        forecast = g_new0(struct forecast, 1);
        g_hash_table_insert(alarm->forecasts, GINT_TO_POINTER(gauge->number), forecast);
    }
    bool is_warm_up = true;
    FOR_EACH (const struct process, process, now->processes)
        is_warm_up &= process->seconds < alarm->warm_up_seconds;
    forecast_add(forecast, (double)g_get_monotonic_time() / G_USEC_PER_SEC, (double)gauge->bytes,
                 is_warm_up);
    gauge->seconds_left = forecast_seconds_left(forecast, (double)gauge->capacity);
    /* A watch that ends before it can tell gives the report's own forecast. */
    if (is_last_reading && forecast_is_young(forecast) && gauge->bytes_per_second > 0)
        gauge->seconds_left =
            MIN(gauge->seconds_left,
                ((double)gauge->capacity - (double)gauge->bytes) / gauge->bytes_per_second);
}

/* A driver may give out less than the size that it states. */
static bool has_leaked_until_refused(const struct report *now)
{
    FOR_EACH (const struct error, error, now->errors) {
        if (error_is_out_of_memory(error) && !error->is_recovered)
            return finding_of_leak_that_fills_the_device(now) != NULL;
    }
    return false;
}

static const char *disk_fills(struct pool *pool, const struct gauge *gauge,
                              const struct threshold *threshold)
{
    if (threshold->kind != THRESHOLD_FULL_WITHIN || gauge->seconds_left > threshold->amount)
        return NULL;
    return pool_printf(
        pool, "the device will be full in %s, once contained buffers have filled their %s of disk",
        format_duration(pool, gauge->seconds_left), format_bytes(pool, gauge->disk_bytes));
}

static const char *fullness_reached(const struct report *now, const struct gauge *gauge,
                                    const struct threshold *threshold)
{
    struct pool *pool = now->pool;
    if (gauge->number == GAUGE_WITH_DISK)
        return disk_fills(pool, gauge, threshold);
    const char *level =
        pool_printf(pool, "%s of the device's %s is held", format_bytes(pool, gauge->bytes),
                    format_bytes(pool, gauge->capacity));
    double percent = 100 * (double)gauge->bytes / (double)gauge->capacity;
    if (threshold->kind == THRESHOLD_PERCENT)
        return percent >= threshold->amount ? level : NULL;
    if (percent >= 100 || has_leaked_until_refused(now))
        return pool_printf(pool, "the device is full: %s", level);
    if (gauge->seconds_left > threshold->amount)
        return NULL;
    return pool_printf(pool, "the device will be full in %s: %s",
                       format_duration(pool, gauge->seconds_left), level);
}

static const char *total_reached(const struct report *now, const struct threshold *threshold)
{
    struct pool *pool = now->pool;
    uint64_t total = 0;
    FOR_EACH (const struct process, process, now->processes) {
        if (threshold->kind == THRESHOLD_OBJECTS)
            total += process->objects - MIN(process->contained_objects, process->objects);
        else
            total += threshold->is_kernels ? process->kernel.bytes : process_held_bytes(process);
    }
    if ((double)total < threshold->amount)
        return NULL;
    return threshold->kind == THRESHOLD_OBJECTS
               ? format_count(pool, total, "object is held", "objects are held")
               : pool_printf(pool, "%s is held", format_bytes(pool, total));
}

static enum exit_status judge(const struct report *now, const GPtrArray *gauges,
                              const struct threshold *threshold, const char **why)
{
    bool is_total = threshold->kind == THRESHOLD_BYTES || threshold->kind == THRESHOLD_OBJECTS;
    bool is_counted = !threshold->is_kernels;
    *why = is_total ? total_reached(now, threshold) : NULL;
    FOR_EACH (const struct gauge, gauge, gauges) {
        is_counted |= gauge->number == GAUGE_KERNEL;
        if (is_total || *why || gauge->bytes == 0 ||
            threshold->is_kernels != (gauge->number == GAUGE_KERNEL))
            continue;
        if (gauge->capacity == 0) {
            *why = "the trace does not have the device's size. Give it with --capacity";
            return STATUS_TROUBLE;
        }
        *why = fullness_reached(now, gauge, threshold);
    }
    /* A process that holds nothing may not have opened its device yet. */
    if (!is_counted && total_reached(now, &(struct threshold){THRESHOLD_OBJECTS, .amount = 1})) {
        *why = "the kernel's count of GPU memory cannot be read: the driver keeps none, or the "
               "process is another user's";
        return STATUS_TROUBLE;
    }
    if (*why && threshold->is_kernels)
        *why = pool_printf(now->pool, "%s, by the kernel's count", *why);
    return *why ? STATUS_FINDING : STATUS_FINE;
}

enum exit_status alarm_judge(struct alarm *alarm, const struct report *now, bool is_last_reading,
                             const char **why)
{
    const GPtrArray *gauges = gauges_of(now);
    FOR_EACH (struct gauge, gauge, gauges) {
        gauge->capacity = alarm->capacity ? alarm->capacity : report_device_bytes(now);
        gauge->capacity += gauge->capacity ? gauge->disk_bytes : 0;
        update_forecast(alarm, now, gauge, is_last_reading);
    }
    enum exit_status status = STATUS_FINE;
    for (guint i = 0; status == STATUS_FINE && i < alarm->thresholds->len; i++)
        status = judge(now, gauges, &g_array_index(alarm->thresholds, struct threshold, i), why);
    return status;
}
