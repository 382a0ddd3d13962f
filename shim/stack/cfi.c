#include "stack/cfi.h"

#if defined(__x86_64__)
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7
};
#else
enum {
    REGISTER_FP = 29,
    REGISTER_SP = 31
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
    CFA_REMEMBER_STATE = 0x0A,
    CFA_RESTORE_STATE = 0x0B,
    CFA_DEF_CFA = 0x0C,
    CFA_DEF_CFA_REGISTER = 0x0D,
    CFA_DEF_CFA_OFFSET = 0x0E,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_NEGATE_RA_STATE = 0x2D,
    CFA_GNU_ARGS_SIZE = 0x2E,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xC0,
    CFA_OPERAND_MASK = 0x3F,

    ENCODING_UDATA4 = 0x03,
    ENCODING_SDATA4 = 0x0B,
    ENCODING_FORMAT_MASK = 0x0F,
    ENCODING_PCREL_SDATA4 = 0x1B,
    ENCODING_DATAREL_SDATA4 = 0x3B,
};

enum {
    OUTERMOST = INT32_MIN,
    MAX_REMEMBERED = 8
};

struct row {
    uint64_t base_register;
    int32_t base;
    int32_t return_address;
    int32_t frame_pointer;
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

static int32_t *saved_at(const struct machine *machine, struct row *row, uint64_t number)
{
    if (number == machine->return_register)
        return &row->return_address;
    return number == REGISTER_FP ? &row->frame_pointer : NULL;
}

static void save(struct machine *machine, uint64_t number, bool is_signed)
{
    int64_t offset = (int64_t)read_leb128(machine, is_signed) * machine->data_factor;
    int32_t *slot = saved_at(machine, &machine->row, number);
    if (slot)
        *slot = (int32_t)offset;
}

static void restore(struct machine *machine, uint64_t number)
{
    int32_t *slot = saved_at(machine, &machine->row, number);
    if (slot)
        *slot = *saved_at(machine, &machine->initial, number);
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
        save(machine, operand, false);
        return true;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        save(machine, read_unsigned(machine), opcode == CFA_OFFSET_EXTENDED_SF);
        return true;
    case CFA_RESTORE:
        restore(machine, operand);
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, read_unsigned(machine));
        return true;
    case CFA_UNDEFINED:
        if (read_unsigned(machine) == machine->return_register)
            machine->row.return_address = OUTERMOST;
        return true;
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
    case CFA_DEF_CFA:
        machine->row.base_register = read_unsigned(machine);
        machine->row.base = (int32_t)read_unsigned(machine);
        return true;
    case CFA_DEF_CFA_REGISTER:
        machine->row.base_register = read_unsigned(machine);
        return true;
    case CFA_DEF_CFA_OFFSET:
        machine->row.base = (int32_t)read_unsigned(machine);
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(machine);
        return true;
    default:
        return false;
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
    struct step step = {row->base, row->return_address, row->frame_pointer, STEP_COMPLEX};
    if (row->return_address == OUTERMOST)
        step.kind = STEP_OUTERMOST;
    else if (row->return_address != 0 && row->base_register == REGISTER_SP)
        step.kind = STEP_FROM_SP;
    else if (row->return_address != 0 && row->base_register == REGISTER_FP)
        step.kind = STEP_FROM_FP;
    return step;
}

struct step cfi_step_at(const struct module *module, uintptr_t address)
{
    static const uint8_t usual_index[] = {1, ENCODING_PCREL_SDATA4, ENCODING_UDATA4,
                                          ENCODING_DATAREL_SDATA4};
    const struct step complex = {.kind = STEP_COMPLEX};
    const uint8_t *index = module_segment(module, PT_GNU_EH_FRAME);
    if (index && memcmp(index, usual_index, sizeof usual_index) != 0)
        return complex;
    const uint8_t *entry = index ? find_entry(index, address) : NULL;
    if (!entry)
        return (struct step){.kind = STEP_UNKNOWN};

    struct machine machine = {.at = entry};
    uint32_t length = read_fixed(&machine, 4);
    if (length == UINT32_MAX || !run_common_entry(&machine, entry + 4 - read_fixed(&machine, 4)))
        return complex;
    machine.at = entry + 8;
    machine.location = (uintptr_t)(entry + 8 + (int32_t)read_fixed(&machine, 4));
    if (address - machine.location >= read_fixed(&machine, 4))
        return (struct step){.kind = STEP_UNKNOWN};
    uint64_t augmentation_size = read_unsigned(&machine);
    machine.at += augmentation_size;
    return run(&machine, entry + 4 + length, address) ? step_of(&machine.row) : complex;
}
