/* The objects that the program holds, and the references that it holds them by. */
#pragma once

#include "ledger/holders.h"
#include "stack/origin.h"

/* Handles of different families may be equal: a mapping of an SVM allocation has its address. */
enum family {
    FAMILY_COUNTED,    /* has retains and releases */
    FAMILY_ALLOCATION, /* freed by one call */
    FAMILY_MAPPING,    /* like an allocation, but several may have one address */
    FAMILY_COUNT
};

struct object;

/* Names an object without keeping it alive. */
struct object_link {
    const struct object *object;
    uint32_t serial;
};

struct new_object {
    const void *handle;
    enum trace_kind kind;
    uint64_t bytes;
    const void *owner; /* what frees it implicitly; it also tells apart mappings with one address */
    uint16_t device;   /* as in struct trace_site */
};

enum family ledger_family(enum trace_kind kind);
struct object_link ledger_add(struct origin *origin, struct new_object made);

bool ledger_holds(const void *handle, enum family family);
/* KIND_COUNT if it is not held. The second is for an object with a reference count. */
enum trace_kind ledger_kind_in(const void *handle, enum family family);
enum trace_kind ledger_kind_of(const void *handle);
/* That of the device's or managed memory which holds an address. It looks at every object, and so
 * is slow. */
enum trace_kind ledger_kind_around(const void *address);

/* Adds a reference to an object that is held. Returns false if it is not. */
bool ledger_retain(struct origin *origin, const void *handle);
/* Begins to track, at a retain, an object that the program has no other reference to. */
void ledger_adopt(struct origin *origin, struct new_object met);

/* Notes that `referrer` may keep the object with this handle alive inside the driver. */
void ledger_note_referrer(const void *handle, struct object_link referrer);

/*
 * A release is entered before the driver sees it: afterwards another thread may be given the same
 * handle. It is then completed in one of three ways.
 */
struct release {
    struct object *last;     /* the object, if this was its last reference */
    struct trace_site *site; /* of the reference; NULL if the object is not held */
    const void *handle;
    bool was_made_here; /* its creation was seen */
};

struct release ledger_release(struct origin *origin, const void *handle, enum family family,
                              const void *owner);
/* The driver took it. */
void ledger_confirm(struct release release);
/* The driver refused it. */
void ledger_undo(struct release release);
/* The driver took a last release. It calls ledger_freed(), now or later, on freeing the memory. */
void ledger_await_free(struct release release);
void ledger_freed(struct object *object);
bool ledger_awaits_a_free(void);

/* Releases every object that has this owner. */
void ledger_release_owned(const void *owner);

/* The references to a counted object. False if it is not held. */
bool ledger_holders(const void *handle, struct holders *holders);
/*
 * Takes an object out, but leaves it in its sites' totals, which the caller now keeps. Otherwise it
 * is like a last release that the driver cannot refuse.
 */
struct release ledger_detach(const void *handle, struct holders *holders);
/* Undoes that. The object may have another handle by then. */
void ledger_attach(struct new_object object, const struct holders *holders);
