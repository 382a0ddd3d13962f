/*
 * Containment stops as soon as the program has such a function, but there may be proxies by then.
 * Nothing else can have a proxy's value, so a word that has it is replaced. Some words are not
 * arguments at all, and replacing those does no harm.
 *
 * A list is known by the count before it, and by having nothing in it but live objects. A proxy
 * inside a structure is not found.
 */
#include "opencl/contain/unlisted.h"

#include "base/readable.h"
#include "runtime/host.h"
#include "runtime/locks.h"

enum {
    LONGEST_LIST = 4096
};

static void *lend(struct loan *loan, void *handle)
{
    struct lookup found = proxy_pin(handle);
    if (found.proxy && !loan_keep(loan, found.proxy))
        return NULL;
    if (found.proxy)
        return found.suspect->kind == KIND_EVENT ? found.proxy->real
                                                 : loan_buffer(loan, found.proxy);
    if (!found.suspect)
        return NULL;
    ADD(found.suspect->record->late_uses, 1);
    return loan_substitute(loan, handle, NULL);
}

UNSANITIZED static bool is_list_with_proxies(void *const *list, uint32_t count)
{
    if (count == 0 || count > LONGEST_LIST || (uintptr_t)list % sizeof *list != 0 ||
        !memory_is_readable((uintptr_t)list, count * sizeof *list))
        return false;
    bool has_proxy = false;
    for (uint32_t i = 0; i < count; i++) {
        has_proxy |= is_proxy(list[i]);
        if (!is_proxy(list[i]) && (locks_are_held() || !ledger_holds(list[i], FAMILY_COUNTED)))
            return false;
    }
    return has_proxy;
}

static void **lend_list(struct loan *loan, void *const *list, uint32_t count)
{
    void **copy = loan_copy(loan, list, count, sizeof *list);
    for (uint32_t i = 0; copy && i < count; i++)
        copy[i] = is_proxy(copy[i]) ? lend(loan, copy[i]) : copy[i];
    return copy;
}

void contain_lend_unlisted(struct loan *loan, struct any_arguments *arguments)
{
    KEEP_ERRNO;
    SCOPED_NO_CANCEL;
    /* A query's size and result look like a count and a list. */
    bool may_have_lists = !starts_with(loan->call->base.origin.call->name, "clGet");
    word *words = arguments->words;
    for (size_t i = 0; i < COUNT_OF(arguments->words); i++) {
        uint32_t count = i > 0 && may_have_lists ? (uint32_t)words[i - 1] : 0;
        if (is_proxy((void *)words[i]))
            words[i] = (word)lend(loan, (void *)words[i]);
        else if (is_list_with_proxies((void *const *)words[i], count))
            words[i] = (word)lend_list(loan, (void *const *)words[i], count);
    }
    /* The driver judges what it is given. */
    diagnosis_free(loan->call->diagnosis);
    loan->call->diagnosis = NULL;
}
