/* The launches that each command buffer holds. */
#pragma once

/* The name is copied, since the program may release the kernel. */
void command_buffer_add_launch(const void *handle, const char *kernel_name);
/* The command buffer has been enqueued once. */
void command_buffer_count_launches(const void *handle);
/* The program has released its last reference. */
void command_buffer_released(const void *handle);
