/*
 * The handlers of functions.def. Each is given the call's own arguments, and declares only the
 * leading ones that it needs. It finds the call with cuda_current(), and makes it with
 * cuda_proceed().
 */
#pragma once

#include "cuda/driver/call.h"

/* lookup.c */
int cuda_look_up(const char *name, void **function, int version, uint64_t flags);

/* memory.c */
int cuda_allocate(void **pointer, size_t size);
int cuda_allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height);
int cuda_allocate_3d(struct pitched_pointer *made, struct extent extent);
int cuda_allocate_async(void **pointer, size_t size, void *stream);
int cuda_allocate_from_pool(void **pointer, size_t size, void *pool, void *stream);
int cuda_register_host(void *pointer, size_t size);

/* arrays.c */
int cuda_driver_array(void **array, const struct array_descriptor *shape);
int cuda_driver_array3d(void **array, const struct array3d_descriptor *shape);
int cuda_driver_mipmap(void **array, const struct array3d_descriptor *shape, unsigned levels);
int cuda_runtime_array(void **array, const struct channel_bits *bits, size_t width, size_t height);
int cuda_runtime_array3d(void **array, const struct channel_bits *bits, struct extent extent);
int cuda_runtime_mipmap(void **array, const struct channel_bits *bits, struct extent extent,
                        unsigned levels);

/* virtual.c */
int cuda_create_physical(uint64_t *handle, size_t size, const struct allocation_properties *asked);
int cuda_retain_physical(uint64_t *handle);
int cuda_release_physical(uint64_t handle);
int cuda_map_physical(char *address, size_t size, size_t offset, uint64_t handle);
int cuda_unmap_physical(char *address, size_t size);
int cuda_reserve_addresses(char **address);
int cuda_free_addresses(char *address);

/* objects.c */
int cuda_create(void **handle);
int cuda_create_lasting(void **handle);
int cuda_destroy(void *handle);
int cuda_destroy_context(void *context);
int cuda_release_primary(int device);
int cuda_reset_primary(int device);
int cuda_reset_device(void);

/* kernels.c */
int cuda_load_module(void **module, const void *image);
int cuda_get_function(void **function, void *module, const char *name);
int cuda_alias_kernel(void **alias, const void *kernel);
int cuda_register_function(void *binary, const void *host_function, const char *symbol,
                           const char *name);
int cuda_driver_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned x, unsigned y, unsigned z, unsigned shared, void *stream);
int cuda_runtime_launch(void *function, struct dim3 grid, struct dim3 block, void **arguments,
                        size_t shared, void *stream);
int cuda_configured_launch(const struct launch_config *config, void *function);

/* nvrtc.c */
int cuda_compile(void *program, int count, const char *const *options);

/* copies.c */
int cuda_copy_to_device(void *to, const void *from, size_t size);
int cuda_copy_to_host(void *to, const void *from, size_t size, void *stream);
int cuda_runtime_copy(void *to, const void *from, size_t size, int direction, void *stream);
int cuda_driver_copy_2d(const struct copy2d *copy, void *stream);
int cuda_runtime_copy_2d(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width,
                         size_t height, int direction, void *stream);
int cuda_wait(void);
int cuda_wait_for_device(void);
int cuda_wait_for_stream(void *stream);

/* devices.c */
int cuda_get_device(int *device, int ordinal);
int cuda_set_device(int ordinal);
int cuda_get_attribute(int *value, int attribute, int device);
int cuda_get_total_memory(size_t *total);
int cuda_get_free_memory(size_t *available, size_t *total);
