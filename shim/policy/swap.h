/* Room on disk for the contents of contained buffers, within GPUSHIM_CONTAIN_SIZE. */
#pragma once

#include "base/base.h"

struct swap_extent;

/* NULL if there is no room. The first such failure says why on stderr. */
struct swap_extent *swap_allocate(size_t size);
void swap_free(struct swap_extent *extent);
/* The most that the files can take, by the setting and by the disk when a file was last added. */
uint64_t swap_capacity(void);

/* These two give the extent's memory. NULL if the disk has failed, or in a forked child. */
void *swap_open_to_write(const struct swap_extent *extent);
void *swap_open_to_read(const struct swap_extent *extent);
/* Ends the writing. Reading fails from now on unless it finds these very contents. */
void swap_seal(struct swap_extent *extent);
/* Takes that memory out of the process's resident set. The contents stay. */
void swap_close(const struct swap_extent *extent);
