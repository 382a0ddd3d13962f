/* A plugin that is given one of its host's events. */
#include "apps/support.h"

cl_int wait_for(cl_event event);

cl_int wait_for(cl_event event)
{
    return clWaitForEvents(1, &event);
}
