/*
 * The room is in files that have no name and no descriptor: each is mapped, and then closed. So
 * only this process can reach them, they go however it ends, and a host that closes every
 * descriptor loses nothing. Such a file cannot grow, so more room is another file.
 *
 * A file is a list of extents in order of address. Free neighbours are merged, and a file that is
 * all free is unmapped.
 *
 * Invariants:
 * - A file's blocks are reserved before it is mapped, so a full disk raises no signal.
 * - The kernel tells nobody of a mapped page that it failed to write, so contents have a checksum.
 * - A forked child has none of the mappings, so it cannot change what its parent will read.
 */
#include "policy/swap.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/fork.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MIB = 1024 * 1024,
    GIB = 1024 * MIB,
    USUAL_FILE_SIZE = 64 * MIB,
    ALIGNMENT = 64,
    REST_NS = 1000 * 1000 * 1000,
    /* From <linux/mman.h> and <linux/magic.h>, which not every toolchain has. */
    POPULATE_FOR_READING = 22,
    POPULATE_FOR_WRITING = 23,
    TMPFS = 0x01021994,
};

struct swap_extent {
    char *start;
    size_t size;
    unsigned generation;
    uint64_t checksum;
    char *file_start, *file_end;
    bool is_free;
    struct swap_extent *before, *after;            /* in its file */
    struct swap_extent *previous_free, *next_free; /* in any file */
};

static struct swap_extent *free_extents;
static uint64_t total_size;
static uint64_t size_on_a_full_disk;
static unsigned generation;
static struct refusal {
    size_t size;
    uint64_t until_ns;
} refusal;

static void start_afresh_in_child(void)
{
    free_extents = NULL;
    total_size = 0;
    generation++;
}

static void list_as_free(struct swap_extent *extent)
{
    extent->is_free = true;
    extent->previous_free = NULL;
    extent->next_free = free_extents;
    if (free_extents)
        free_extents->previous_free = extent;
    free_extents = extent;
}

static void unlist(struct swap_extent *extent)
{
    extent->is_free = false;
    *(extent->previous_free ? &extent->previous_free->next_free : &free_extents) =
        extent->next_free;
    if (extent->next_free)
        extent->next_free->previous_free = extent->previous_free;
}

/* Keeps the first `size` bytes, and frees the rest. */
static void split(struct swap_extent *extent, size_t size)
{
    struct swap_extent *rest = extent->size > size ? malloc(sizeof *rest) : NULL;
    if (!rest)
        return;
    *rest = (struct swap_extent){extent->start + size,
                                 extent->size - size,
                                 generation,
                                 .file_start = extent->file_start,
                                 .file_end = extent->file_end,
                                 .before = extent,
                                 .after = extent->after};
    if (rest->after)
        rest->after->before = rest;
    extent->after = rest;
    extent->size = size;
    list_as_free(rest);
}

static void absorb_next(struct swap_extent *extent)
{
    struct swap_extent *next = extent->after;
    extent->size += next->size;
    extent->after = next->after;
    if (extent->after)
        extent->after->before = extent;
    free(next);
}

static const char *folder(void)
{
    const char *temporary = secure_getenv("TMPDIR");
    if (*settings.contain_folder)
        return settings.contain_folder;
    return temporary && *temporary ? temporary : "/var/tmp";
}

static void note_spare_room(uint64_t bytes)
{
    SCOPED_LOCK(LOCK_SWAP);
    size_on_a_full_disk = total_size + bytes;
}

/* The rest of the machine keeps a tenth of the disk, or a gibibyte if that is less. */
static int reserve_blocks(int descriptor, size_t size)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    struct rlimit limit;
    struct statfs disk;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return EFBIG;
    if (fstatfs(descriptor, &disk) != 0)
        return errno;
    uint64_t block = (uint64_t)disk.f_bsize;
    uint64_t needed = size + MIN(disk.f_blocks * block / 10, GIB);
    if (disk.f_bavail * block < needed)
        return ENOSPC;
    note_spare_room(disk.f_bavail * block - needed);
    if (disk.f_type == TMPFS && !atomic_flag_test_and_set(&has_warned))
        log_line("contained buffers go to %s, which is itself in memory. Set "
                 "GPUSHIM_CONTAIN_FOLDER to a folder on a disk.",
                 folder());
    return file_reserve(descriptor, 0, size);
}

/* Sets errno on failure. */
static char *map_new_file(size_t size)
{
    SCOPED_TEXT(path);
    text_printf(&path, "%s/gpushim-contained-XXXXXX", folder());
    int descriptor = path.failed ? -1 : mkostemp(path.data, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path.data);
    errno = reserve_blocks(descriptor, size);
    void *start =
        errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    KEEP_ERRNO;
    close(descriptor);
    if (start == MAP_FAILED)
        return NULL;
    munlock(start, size); /* the host may have asked for every new mapping to be locked */
    madvise(start, size, MADV_DONTFORK);
    madvise(start, size, MADV_DONTDUMP);
    return start;
}

/* A 32-bit host needs most of its addresses for itself. */
static uint64_t most_size(void)
{
    return sizeof(void *) > 4 ? settings.contain_size : MIN(settings.contain_size, GIB);
}

uint64_t swap_capacity(void)
{
    SCOPED_LOCK(LOCK_SWAP);
    return MIN(size_on_a_full_disk, most_size());
}

static bool take_quota(size_t size)
{
    SCOPED_LOCK(LOCK_SWAP);
    bool fits = size <= most_size() - total_size;
    total_size += fits ? size : 0;
    return fits;
}

/* A whole new file. Sets errno on failure, to EDQUOT if it would go over the setting. */
static struct swap_extent *add_file(size_t size)
{
    fork_on_child(start_afresh_in_child);
    if (!take_quota(size)) {
        errno = EDQUOT;
        return NULL;
    }
    struct swap_extent *extent = malloc(sizeof *extent);
    char *start = extent ? map_new_file(size) : NULL;
    if (start) {
        *extent = (struct swap_extent){start, size, generation, .file_start = start,
                                       .file_end = start + size};
        return extent;
    }
    KEEP_ERRNO;
    free(extent);
    SCOPED_LOCK(LOCK_SWAP);
    total_size -= size;
    return NULL;
}

static struct swap_extent *take_free(size_t size)
{
    SCOPED_LOCK(LOCK_SWAP);
    struct swap_extent *extent = free_extents;
    while (extent && extent->size < size)
        extent = extent->next_free;
    if (extent) {
        unlist(extent);
        split(extent, size);
    }
    return extent;
}

static void warn_of_no_room(int error)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_warned))
        return;
    SCOPED_TEXT(most);
    text_add_size(&most, most_size());
    if (error == EDQUOT)
        log_line("no more buffers can be contained: they may take only %s of %s. "
                 "GPUSHIM_CONTAIN_SIZE sets that.",
                 text_string(&most), folder());
    else
        log_line("no more buffers can be contained in %s: %s. GPUSHIM_CONTAIN_FOLDER chooses "
                 "another folder.",
                 folder(), strerror(error));
}

static void note_no_room(size_t size, int error)
{
    warn_of_no_room(error);
    SCOPED_LOCK(LOCK_SWAP);
    if (error != EDQUOT)
        refusal = (struct refusal){size, .until_ns = clock_ns() + REST_NS};
}

/* Otherwise every new buffer would make a full disk create and delete dozens of files. */
static bool disk_has_just_refused(size_t size)
{
    SCOPED_LOCK(LOCK_SWAP);
    return size >= refusal.size && clock_ns() < refusal.until_ns;
}

struct swap_extent *swap_allocate(size_t size)
{
    size = ROUND_UP(size, ALIGNMENT);
    struct swap_extent *extent = take_free(size);
    if (extent)
        return extent;
    if (disk_has_just_refused(size))
        return NULL;
    /* A file holds a whole number of such buffers, since a leak makes them all alike. */
    for (size_t count = MAX(USUAL_FILE_SIZE / size, 1); count > 0 && !extent; count /= 2)
        extent = add_file(count * size);
    if (!extent) {
        note_no_room(size, errno);
        return NULL;
    }
    SCOPED_LOCK(LOCK_SWAP);
    split(extent, size);
    return extent;
}

void swap_free(struct swap_extent *extent)
{
    if (extent->generation != generation)
        return;
    SCOPED_LOCK(LOCK_SWAP);
    if (extent->after && extent->after->is_free) {
        unlist(extent->after);
        absorb_next(extent);
    }
    if (extent->before && extent->before->is_free) {
        extent = extent->before;
        unlist(extent);
        absorb_next(extent);
    }
    if (extent->before || extent->after) {
        list_as_free(extent);
        return;
    }
    munmap(extent->start, extent->size);
    total_size -= extent->size;
    free(extent);
}

/* Linux 5.14 and later give an error here for a page that would raise SIGBUS. */
static bool populate(const struct swap_extent *extent, int advice)
{
    size_t into_page = (uintptr_t)extent->start % (size_t)getpagesize();
    return extent->generation == generation &&
           (madvise(extent->start - into_page, into_page + extent->size, advice) == 0 ||
            errno == EINVAL);
}

void *swap_open_to_write(const struct swap_extent *extent)
{
    return populate(extent, POPULATE_FOR_WRITING) ? extent->start : NULL;
}

void swap_seal(struct swap_extent *extent)
{
    extent->checksum = hash_bytes(0, extent->start, extent->size);
}

void *swap_open_to_read(const struct swap_extent *extent)
{
    bool is_whole = populate(extent, POPULATE_FOR_READING) &&
                    hash_bytes(0, extent->start, extent->size) == extent->checksum;
    return is_whole ? extent->start : NULL;
}

/* A fault also maps the neighbours that are in the page cache, as far as one page table reaches. */
void swap_close(const struct swap_extent *extent)
{
    if (extent->generation != generation)
        return;
    size_t reach = (size_t)getpagesize() * ((size_t)getpagesize() / sizeof(void *));
    char *end = extent->start + extent->size;
    size_t before =
        MIN((uintptr_t)extent->start % reach, (size_t)(extent->start - extent->file_start));
    size_t after = MIN(-(uintptr_t)end % reach, (size_t)(extent->file_end - end));
    madvise(extent->start - before, before + extent->size + after, MADV_DONTNEED);
}
