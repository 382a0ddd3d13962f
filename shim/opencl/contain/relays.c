/* A relay keeps its handle valid until the callback has run: by a pin, or else by a reference. */
#include "opencl/contain/relays.h"

#include "opencl/contain/events.h"

#include <stdlib.h>

struct contained_relay {
    void *handle;
    struct proxy *proxy; /* NULL for a contained event */
    void *callback;
    void *data;
};

void relay_cancel(struct contained_relay *relay)
{
    KEEP_ERRNO;
    if (relay->proxy)
        proxy_unpin(relay->proxy);
    else
        contained_event_release(relay->handle, 0);
    free(relay);
}

static void on_event(cl_event event, cl_int status, void *data)
{
    struct contained_relay *relay = data;
    (void)event;
    ((event_callback)relay->callback)(relay->handle, status, relay->data);
    relay_cancel(relay);
}

static void on_destruction(cl_mem memory, void *data)
{
    struct contained_relay *relay = data;
    (void)memory;
    ((memory_callback)relay->callback)(relay->handle, relay->data);
    relay_cancel(relay);
}

/* The callback and its data are the parameters from `position` on. */
static bool insert(struct contained_call *contained, struct contained_relay model, size_t position,
                   void *own_callback)
{
    struct contained_relay *relay = malloc(sizeof *relay);
    if (!relay || (!model.proxy && contained_event_retain(model.handle, NULL) != CL_SUCCESS)) {
        free(relay);
        contained->loan.failure = CL_OUT_OF_HOST_MEMORY;
        return false;
    }
    if (model.proxy)
        proxy_pin_again(model.proxy);
    *relay = model;
    memcpy(&relay->callback, contained->parameters[position].address, sizeof(void *));
    memcpy(contained->parameters[position].address, &own_callback, sizeof(void *));
    relay->data = PARAMETER(contained, position + 1, void *);
    PARAMETER(contained, position + 1, void *) = contained->relay = relay;
    return true;
}

/* The driver gets a substitute for a contained event, and calls back as it does for any other. */
void relay_event_callback(struct contained_call *contained)
{
    struct loan *loan = &contained->loan;
    cl_event *event = &PARAMETER(contained, 0, cl_event);
    struct lookup found =
        is_proxy(*event) ? loan_look_up(loan, *event, KIND_EVENT) : (struct lookup){0};
    if (!found.suspect)
        return;
    cl_int when = PARAMETER(contained, 1, cl_int);
    if (!PARAMETER(contained, 2, event_callback) || when < CL_COMPLETE || when > CL_SUBMITTED) {
        loan->failure = CL_INVALID_VALUE;
        return;
    }
    if (!insert(contained, (struct contained_relay){*event, .proxy = found.proxy}, 2, on_event))
        return;
    *event = found.proxy ? found.proxy->real : loan_substitute(loan, *event, NULL);
    if (*event)
        return;
    struct contained_relay *relay = contained->relay;
    contained->relay = NULL;
    contained->is_answered = true;
    loan->failure = CL_SUCCESS;
    BACK_IN_THE_PROGRAM(on_event(NULL, when, relay));
}

void relay_destructor(struct contained_call *contained)
{
    cl_mem memory = PARAMETER(contained, 0, cl_mem);
    if (!is_proxy(memory) || !PARAMETER(contained, 1, memory_callback))
        return;
    struct proxy *proxy = loan_look_up(&contained->loan, memory, KIND_BUFFER).proxy;
    if (proxy &&
        insert(contained, (struct contained_relay){memory, .proxy = proxy}, 1, on_destruction))
        proxy_retire(proxy, EXEMPT_CALLBACK);
}
