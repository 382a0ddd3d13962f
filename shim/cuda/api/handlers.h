/* The handlers of signatures.def. Each makes the program's call with cuda_proceed(). */
#pragma once

#include "cuda/driver/call.h"
#include "record/checksums.h"

/* lookup.c */
int cuda_look_up(struct cuda_call *call, const char *name, void **function, int version,
                 uint64_t flags, void *(*hook_of_row)(int row));
/* What to hand the program in place of the function `name`, which `model` describes. */
void *cuda_wrap(const struct binding *model, const char *name, void *hook);

/* memory.c */
int cuda_allocate(struct cuda_call *call, void **pointer, size_t size);
int cuda_allocate_pitched(struct cuda_call *call, void **pointer, size_t *pitch, size_t width,
                          size_t height);
int cuda_allocate_3d(struct cuda_call *call, struct pitched_pointer *made, struct extent extent);
int cuda_allocate_async(struct cuda_call *call, void **pointer, size_t size, void *pool,
                        void *stream);
int cuda_register_host(struct cuda_call *call, void *pointer, size_t size);
int cuda_create_pool(struct cuda_call *call, void **pool,
                     const struct allocation_properties *asked);
int cuda_get_pool(struct cuda_call *call, void **pool, const struct memory_location *location,
                  int type);
int cuda_destroy_pool(struct cuda_call *call, void *pool);

/* arrays.c */
int cuda_driver_flat_array(struct cuda_call *call, void **array,
                           const struct array_descriptor *shape);
int cuda_driver_array(struct cuda_call *call, void **array, const struct array3d_descriptor *shape,
                      unsigned levels);
int cuda_runtime_array(struct cuda_call *call, void **array, const struct channel_bits *channels,
                       struct extent extent, unsigned levels, unsigned flags);

/* virtual.c */
int cuda_create_physical(struct cuda_call *call, uint64_t *handle, size_t size,
                         const struct allocation_properties *asked);
int cuda_import_physical(struct cuda_call *call, uint64_t *handle);
int cuda_retain_physical(struct cuda_call *call, uint64_t *handle);
int cuda_release_physical(struct cuda_call *call, uint64_t handle);
int cuda_map_physical(struct cuda_call *call, char *address, size_t size, uint64_t handle);
int cuda_unmap_physical(struct cuda_call *call, char *address, size_t size);
int cuda_reserve_addresses(struct cuda_call *call, void **address);
int cuda_free_addresses(struct cuda_call *call, void *address);

/* objects.c */
int cuda_create(struct cuda_call *call, void **handle);
int cuda_create_lasting(struct cuda_call *call, void **handle);
int cuda_destroy(struct cuda_call *call, void *handle);
int cuda_create_numbered(struct cuda_call *call, uint64_t *number);
int cuda_destroy_numbered(struct cuda_call *call, uint64_t number);

/* contexts.c */
int cuda_attach_context(struct cuda_call *call, void **context);
int cuda_detach_context(struct cuda_call *call, void *context);
int cuda_destroy_context(struct cuda_call *call, void *context);
int cuda_release_primary(struct cuda_call *call, int device);
int cuda_reset_primary(struct cuda_call *call, int device);
int cuda_reset_device(struct cuda_call *call);

/* sharing.c */
int cuda_open_ipc(struct cuda_call *call, void **pointer);
int cuda_close_ipc(struct cuda_call *call, void *pointer);
int cuda_import_memory(struct cuda_call *call, void **handle, const struct external_memory *memory);
int cuda_acquire_frame(struct cuda_call *call, void **connection, void **frame);
int cuda_disconnect(struct cuda_call *call, void **connection);

/* graphs.c */
int cuda_capture_into(struct cuda_call *call, void *graph);
int cuda_end_capture(struct cuda_call *call, void **graph);
int cuda_add_node(struct cuda_call *call, const struct child_node *asked);
int cuda_instantiate(struct cuda_call *call, void **executable, void *graph);
int cuda_update_executable(struct cuda_call *call, void *executable, void *graph);
int cuda_destroy_executable(struct cuda_call *call, void *executable);

/* modules.c */
int cuda_load_module(struct cuda_call *call, void **module, const void *image);
int cuda_get_function(struct cuda_call *call, void **function, const char *name);
int cuda_alias_kernel(struct cuda_call *call, void **alias, const void *kernel);
int cuda_register_function(struct cuda_call *call, const void *host_function, const char *name);

/* launches.c */
int cuda_launch(struct cuda_call *call, const void *function, struct dim3 grid, struct dim3 block,
                void *stream);
int cuda_launch_threads(struct cuda_call *call, const void *function, struct dim3 threads,
                        struct dim3 block, void *stream);
int cuda_launch_configured(struct cuda_call *call, const void *function,
                           const struct launch_config *config);
int cuda_launch_graph(struct cuda_call *call, void *executable, void *stream);

/* nvrtc.c */
int cuda_compile(struct cuda_call *call, void *program, int count, const char *const *options);

/* copies.c. An array or a symbol is given as NULL. */
int cuda_copy(struct cuda_call *call, int direction, const void *to, const void *from, size_t size,
              void *stream);
int cuda_copy_rows(struct cuda_call *call, int direction, struct rows to, const void *from,
                   void *stream);
int cuda_driver_copy_2d(struct cuda_call *call, const struct copy2d *copy, void *stream);
int cuda_driver_copy_3d(struct cuda_call *call, const struct copy3d *copy, void *stream);
int cuda_runtime_copy_3d(struct cuda_call *call, const struct runtime_copy3d *copy, void *stream);
int cuda_copy_batch(struct cuda_call *call, void *const *to, const void *const *from,
                    const size_t *sizes, size_t count);

/* waits.c */
int cuda_wait(struct cuda_call *call);
int cuda_wait_for_device(struct cuda_call *call);
int cuda_wait_for_stream(struct cuda_call *call, void *stream);

/* devices.c */
int cuda_choose_device(struct cuda_call *call, int ordinal);
int cuda_get_attribute(struct cuda_call *call, int *value, int attribute, int device);
int cuda_get_total_memory(struct cuda_call *call, size_t *total);
int cuda_get_free_memory(struct cuda_call *call, size_t *available, size_t *total);
