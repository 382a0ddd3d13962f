/* An in-order queue where the driver refuses an out-of-order one, if a rule asks for that. */
#pragma once

#include "opencl/driver/call.h"

/* These make the program's call, and then make it again without the flag. */
cl_command_queue in_order_create(struct cl_call *call, cl_context context, cl_device_id device,
                                 cl_command_queue_properties flags, cl_int *status);
cl_command_queue in_order_create_with_properties(struct cl_call *call, cl_context context,
                                                 cl_device_id device,
                                                 const cl_queue_properties *list, cl_int *status);
/* Puts the flag back in the driver's answer to a query about such a queue. */
void in_order_hide(cl_command_queue queue, cl_command_queue_info name, void *answer, size_t size);
