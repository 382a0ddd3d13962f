/*
 * Reads the tables of Arm's Exception Handling ABI. A function's entry is a little program that
 * undoes its prologue, by moving a virtual stack pointer and popping registers from it. Here that
 * pointer is kept as a register plus an offset, so the result serves every call of the function.
 */
#include "stack/tables.h"

#if defined(__arm__)

enum {
    CANNOT_UNWIND = 1,
    FINISH = 0xB0,
};

struct machine {
    const uint32_t *words; /* the instructions are their bytes, most significant first */
    size_t next;
    size_t end;
    struct register_rule top; /* the virtual stack pointer */
    struct step step;
};

static uintptr_t target_of(const uint32_t *relative)
{
    return (uintptr_t)relative + (uintptr_t)((int32_t)(*relative << 1) >> 1);
}

static unsigned read_byte(struct machine *machine)
{
    if (machine->next >= machine->end)
        return FINISH;
    size_t at = machine->next++;
    return machine->words[at / 4] >> (24 - 8 * (at % 4)) & 0xFF;
}

/* REGISTER_COUNT for one that is not followed. */
static enum frame_register register_numbered(unsigned number)
{
    static const unsigned numbers[REGISTER_COUNT] = {[REGISTER_SP] = 13,
                                                     [REGISTER_PC] = 15,
                                                     [REGISTER_FP] = 11,
                                                     [REGISTER_LINK] = 14,
                                                     [REGISTER_THUMB_FP] = 7};
    enum frame_register found = 0;
    while (found < REGISTER_COUNT && numbers[found] != number)
        found++;
    return found;
}

static bool skip(struct machine *machine, int32_t bytes)
{
    machine->top.offset += bytes;
    return true;
}

static bool pop(struct machine *machine, unsigned mask)
{
    for (unsigned number = 0; number < 16; number++) {
        enum frame_register popped = register_numbered(number);
        if (!(mask & 1U << number))
            continue;
        if (popped < REGISTER_COUNT)
            machine->step.rules[popped] = stored_at(machine->top.base, machine->top.offset);
        skip(machine, 4);
    }
    return mask != 0 && machine->step.rules[REGISTER_SP].kind == RULE_KEPT;
}

static bool start_from(struct machine *machine, enum frame_register base)
{
    machine->top = sum_of(base, 0);
    return base < REGISTER_COUNT && machine->step.rules[base].kind == RULE_KEPT;
}

static bool skip_far(struct machine *machine)
{
    uint32_t words = 0;
    for (unsigned shift = 0; shift < 28; shift += 7) {
        unsigned byte = read_byte(machine);
        words |= (byte & 0x7F) << shift;
        if (!(byte & 0x80))
            return skip(machine, (int32_t)(0x204 + 4 * words));
    }
    return false;
}

/* Returns false at an instruction that a step cannot express. */
static bool execute(struct machine *machine, unsigned opcode)
{
    int32_t low_3 = (int32_t)(opcode & 7);
    switch (opcode) {
    case 0x00 ... 0x3F:
        return skip(machine, 4 * (int32_t)opcode + 4);
    case 0x40 ... 0x7F:
        return skip(machine, -4 * (int32_t)(opcode & 0x3F) - 4);
    case 0x80 ... 0x8F: /* any of r4 to r15 */
        return pop(machine, (opcode & 0xF) << 12 | read_byte(machine) << 4);
    case 0x90 ... 0x9F:
        return start_from(machine, register_numbered(opcode & 0xF));
    case 0xA0 ... 0xAF: /* a run from r4, and maybe r14 */
        return pop(machine, ((2U << low_3) - 1) << 4 | (opcode & 8) << 11);
    case 0xB1: /* any of r0 to r3 */
        return pop(machine, read_byte(machine) & 0xF);
    case 0xB2:
        return skip_far(machine);
    case 0xB3: /* floating-point registers, with a word of padding */
        return skip(machine, 8 * (int32_t)(read_byte(machine) & 0xF) + 12);
    case 0xB8 ... 0xBF:
        return skip(machine, 8 * low_3 + 12);
    case 0xC8 ... 0xC9: /* the same without it */
        return skip(machine, 8 * (int32_t)(read_byte(machine) & 0xF) + 8);
    case 0xD0 ... 0xD7:
        return skip(machine, 8 * low_3 + 8);
    default:
        return false;
    }
}

/* The second word of the row of the last function that starts at or before `address`, or NULL. */
static const uint32_t *find_entry(const struct module *module, uintptr_t address)
{
    const uint32_t *rows = module_segment(module, PT_ARM_EXIDX);
    size_t low = 0;
    size_t high = 0;
    for (size_t i = 0; i < module->header_count; i++) {
        if (module->headers[i].p_type == PT_ARM_EXIDX)
            high = module->headers[i].p_memsz / (2 * sizeof *rows);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (target_of(&rows[2 * middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &rows[2 * low - 1] : NULL;
}

static struct machine machine_for(const uint32_t *entry)
{
    const uint32_t *words = *entry >> 31 ? entry : (const uint32_t *)target_of(entry);
    if (!(*words >> 31)) /* after the address of a language's personality routine */
        return (struct machine){words + 1, 1, .end = 4 + 4 * (words[1] >> 24)};
    if (*words >> 24 == 0x80)
        return (struct machine){words, 1, .end = 4};
    return (struct machine){words, 2, .end = 4 + 4 * (*words >> 16 & 0xFF)};
}

struct step tables_step_at(const struct module *module, uintptr_t address)
{
    const struct step unknown = {.kind = STEP_UNKNOWN};
    const uint32_t *entry = find_entry(module, address);
    if (!entry || *entry == CANNOT_UNWIND)
        return unknown;
    struct machine machine = machine_for(entry);
    machine.top = sum_of(REGISTER_SP, 0);
    for (unsigned opcode; (opcode = read_byte(&machine)) != FINISH;) {
        if (!execute(&machine, opcode))
            return unknown;
    }
    struct register_rule *rules = machine.step.rules;
    rules[REGISTER_SP] = machine.top;
    if (rules[REGISTER_PC].kind == RULE_KEPT)
        rules[REGISTER_PC] = rules[REGISTER_LINK].kind == RULE_KEPT ? sum_of(REGISTER_LINK, 0)
                                                                    : rules[REGISTER_LINK];
    rules[REGISTER_LINK].kind = RULE_LOST;
    machine.step.kind = STEP_CALL;
    return machine.step;
}

#endif
