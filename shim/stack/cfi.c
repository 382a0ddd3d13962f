/*
 * Reads .eh_frame. A function's entry is a program that builds, for each of its addresses, a row of
 * rules: where the frame's base (the CFA) is, and where each register was saved. Only the registers
 * of step.h are kept, and only the expressions that compilers write for a realigned frame.
 */
#include "stack/tables.h"

#include "stack/unindexed.h"

#if !defined(__arm__)

#if defined(__x86_64__)
enum {
    DWARF_FP = 6,
    DWARF_SP = 7
};
#else
enum {
    DWARF_FP = 29,
    DWARF_SP = 31
};
#endif

/* Opcodes and pointer encodings, from the DWARF standard and the Linux Standard Base. */
enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0A,
    CFA_RESTORE_STATE = 0x0B,
    CFA_DEF_CFA = 0x0C,
    CFA_DEF_CFA_REGISTER = 0x0D,
    CFA_DEF_CFA_OFFSET = 0x0E,
    CFA_DEF_CFA_EXPRESSION = 0x0F,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE = 0x2D,
    CFA_GNU_ARGS_SIZE = 0x2E,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xC0,
    CFA_OPERAND_MASK = 0x3F,

    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,

    ENCODING_UDATA4 = 0x03,
    ENCODING_SDATA4 = 0x0B,
    ENCODING_FORMAT_MASK = 0x0F,
    ENCODING_PCREL_SDATA4 = 0x1B,
    ENCODING_DATAREL_SDATA4 = 0x3B,
};

enum {
    MAX_REMEMBERED = 8
};

/* The rule of REGISTER_SP is that of the CFA, and that of REGISTER_PC the return address's. */
struct row {
    struct register_rule rules[REGISTER_COUNT];
    bool is_outermost;
};

struct machine {
    const uint8_t *at;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    uintptr_t location;
    struct row row;
    struct row initial;
    struct row remembered[MAX_REMEMBERED];
    size_t depth;
    struct register_rule ignored; /* takes the rules of the other registers */
};

static uint32_t read_fixed(struct machine *machine, size_t size)
{
    uint32_t value = 0;
    memcpy(&value, machine->at, size);
    machine->at += size;
    return value;
}

static uint64_t read_leb128(struct machine *machine, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63;) {
        uint8_t byte = *machine->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        shift += 7;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value | UINT64_MAX << shift : value;
    }
    return value;
}

static uint64_t read_unsigned(struct machine *machine)
{
    return read_leb128(machine, false);
}

static int64_t read_factored(struct machine *machine, bool is_signed)
{
    return (int64_t)read_leb128(machine, is_signed) * machine->data_factor;
}

static struct register_rule *rule_of(struct machine *machine, struct row *row, uint64_t number)
{
    if (number == machine->return_register)
        return &row->rules[REGISTER_PC];
    return number == DWARF_FP ? &row->rules[REGISTER_FP] : &machine->ignored;
}

static struct register_rule relative_to(uint64_t number, int64_t offset)
{
    struct register_rule rule = sum_of(number == DWARF_FP ? REGISTER_FP : REGISTER_SP, offset);
    if (number != DWARF_FP && number != DWARF_SP)
        rule.kind = RULE_LOST;
    return rule;
}

/* Understands a register plus an offset, and the word at such an address. */
static struct register_rule read_expression(struct machine *machine)
{
    uint64_t size = read_unsigned(machine);
    const uint8_t *end = machine->at + size;
    struct register_rule rule = {.kind = RULE_LOST};
    if (size >= 2 && (*machine->at == OP_BREG0 + DWARF_FP || *machine->at == OP_BREG0 + DWARF_SP)) {
        uint64_t number = *machine->at++ - OP_BREG0;
        rule = relative_to(number, (int64_t)read_leb128(machine, true));
        if (machine->at != end)
            rule.kind =
                machine->at + 1 == end && *machine->at == OP_DEREF ? RULE_STORED : RULE_LOST;
    }
    machine->at = end;
    return rule;
}

/* Carries out an instruction about one register. False if `opcode` is not such an instruction. */
static bool define_register(struct machine *machine, uint8_t opcode, uint64_t number)
{
    struct register_rule *rule = rule_of(machine, &machine->row, number);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        *rule =
            stored_at(REGISTER_CALLER_SP, read_factored(machine, opcode == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        *rule = sum_of(REGISTER_CALLER_SP, read_factored(machine, opcode == CFA_VAL_OFFSET_SF));
        return true;
    case CFA_EXPRESSION:
        *rule = read_expression(machine);
        rule->kind = rule->kind == RULE_SUM ? RULE_STORED : RULE_LOST;
        return true;
    case CFA_VAL_EXPRESSION:
        *rule = read_expression(machine);
        return true;
    case CFA_REGISTER:
        *rule = relative_to(read_unsigned(machine), 0);
        return true;
    case CFA_RESTORE_EXTENDED:
        *rule = *rule_of(machine, &machine->initial, number);
        return true;
    case CFA_SAME_VALUE:
        rule->kind = RULE_KEPT;
        return true;
    case CFA_UNDEFINED:
        rule->kind = RULE_LOST;
        machine->row.is_outermost |= number == machine->return_register;
        return true;
    default:
        return false;
    }
}

/* The same for an instruction about the CFA. */
static bool define_base(struct machine *machine, uint8_t opcode)
{
    struct register_rule *base = &machine->row.rules[REGISTER_SP];
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER)
        *base = relative_to(read_unsigned(machine), base->offset);
    switch (opcode) {
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_OFFSET:
        base->offset = (int32_t)read_unsigned(machine);
        return true;
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_OFFSET_SF:
        base->offset = (int32_t)read_factored(machine, true);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        *base = read_expression(machine);
        return true;
    default:
        return opcode == CFA_DEF_CFA_REGISTER;
    }
}

/* Returns false at an instruction that is beyond this reader. */
static bool execute(struct machine *machine)
{
    uint8_t opcode = *machine->at++;
    uint8_t operand = opcode & CFA_OPERAND_MASK;
    switch (opcode > CFA_OPERAND_MASK ? opcode - operand : opcode) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE:
        return true;
    case CFA_ADVANCE_LOC:
        machine->location += operand * machine->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location +=
            read_fixed(machine, 1U << (opcode - CFA_ADVANCE_LOC1)) * machine->code_factor;
        return true;
    case CFA_OFFSET:
        return define_register(machine, CFA_OFFSET_EXTENDED, operand);
    case CFA_RESTORE:
        return define_register(machine, CFA_RESTORE_EXTENDED, operand);
    case CFA_REMEMBER_STATE:
        if (machine->depth == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->depth == 0)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(machine);
        return true;
    default:
        return define_base(machine, opcode) ||
               define_register(machine, opcode, read_unsigned(machine));
    }
}

static bool run(struct machine *machine, const uint8_t *end, uintptr_t address)
{
    while (machine->at < end && machine->location <= address) {
        if (!execute(machine))
            return false;
    }
    return true;
}

/* Accepts only the encodings that compilers emit for ordinary functions. */
static bool read_augmentation(struct machine *machine, const char *letters)
{
    bool is_usual = false;

    if (*letters++ != 'z')
        return false;
    read_unsigned(machine);
    for (; *letters; letters++) {
        uint8_t encoding = strchr("RLP", *letters) ? *machine->at++ : 0;
        uint8_t format = encoding & ENCODING_FORMAT_MASK;
        if (*letters == 'R')
            is_usual = encoding == ENCODING_PCREL_SDATA4;
        else if (*letters == 'P' && (format == ENCODING_SDATA4 || format == ENCODING_UDATA4))
            machine->at += 4;
        else if (*letters != 'L' && *letters != 'B')
            return false;
    }
    return is_usual;
}

static bool run_common_entry(struct machine *machine, const uint8_t *entry)
{
    machine->at = entry;
    const uint8_t *end = entry + 4 + read_fixed(machine, 4);
    machine->at += 4;
    uint32_t version = read_fixed(machine, 1);
    const char *augmentation = (const char *)machine->at;
    machine->at += strlen(augmentation) + 1;
    machine->code_factor = read_unsigned(machine);
    machine->data_factor = (int64_t)read_leb128(machine, true);
    machine->return_register = version == 1 ? read_fixed(machine, 1) : read_unsigned(machine);
    if (version > 3 || !read_augmentation(machine, augmentation) || !run(machine, end, UINTPTR_MAX))
        return false;
    machine->initial = machine->row;
    return true;
}

/* The entry of the last function that starts at or before `address`, from the sorted index. */
static const uint8_t *find_entry(const uint8_t *index, uintptr_t address)
{
    const int32_t *words = (const int32_t *)index;
    const struct {
        int32_t start;
        int32_t entry;
    } *rows = (const void *)(words + 3);
    size_t low = 0;
    for (size_t high = (uint32_t)words[2]; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)(index + rows[middle].start) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + rows[low - 1].entry : NULL;
}

static struct step step_of(const struct row *row)
{
    struct step step = {.kind = row->is_outermost ? STEP_OUTERMOST : STEP_CALL};
    struct register_rule *rules = memcpy(step.rules, row->rules, sizeof step.rules);
#if defined(__aarch64__)
    if (rules[REGISTER_PC].kind == RULE_KEPT)
        rules[REGISTER_PC] = sum_of(REGISTER_LINK, 0);
    rules[REGISTER_LINK].kind = RULE_LOST;
#endif
    for (size_t i = REGISTER_SP; i <= REGISTER_PC && !row->is_outermost; i++) {
        if (rules[i].kind == RULE_KEPT || rules[i].kind == RULE_LOST)
            step.kind = STEP_UNKNOWN;
    }
    return step;
}

struct step tables_step_at(const struct module *module, uintptr_t address)
{
    static const uint8_t usual_index[] = {1, ENCODING_PCREL_SDATA4, ENCODING_UDATA4,
                                          ENCODING_DATAREL_SDATA4};
    const struct step unknown = {.kind = STEP_UNKNOWN};
    const uint8_t *index = module_segment(module, PT_GNU_EH_FRAME);
    bool is_usual = index && memcmp(index, usual_index, sizeof usual_index) == 0;
    const uint8_t *entry = is_usual ? find_entry(index, address) : NULL;
    /* Under glibc, a module with no index has no tables either, and may be very large. */
    if (!index && !IS_GLIBC)
        entry = unindexed_entry(module, address);
    if (!entry)
        return unknown;

    struct machine machine = {.at = entry};
    uint32_t length = read_fixed(&machine, 4);
    if (length == UINT32_MAX || !run_common_entry(&machine, entry + 4 - read_fixed(&machine, 4)))
        return unknown;
    machine.at = entry + 8;
    machine.location = (uintptr_t)(entry + 8 + (int32_t)read_fixed(&machine, 4));
    if (address - machine.location >= read_fixed(&machine, 4))
        return unknown;
    uint64_t augmentation_size = read_unsigned(&machine);
    machine.at += augmentation_size;
    return run(&machine, entry + 4 + length, address) ? step_of(&machine.row) : unknown;
}

#endif
