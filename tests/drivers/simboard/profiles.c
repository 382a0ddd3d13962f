/*
 * The boards. Names and device group limits are as users have reported them, and so are the Coral's
 * version, memory sizes and lack of doubles. All else is assumed: nothing was measured on a board.
 */
#include "drivers/simboard/simboard.h"

#include <stdio.h>

struct profile board;

#define MIB (1024UL * 1024)
#define SMALL_BOARD .local_memory = 32768, .alignment = 128, .version = 12

/* clang-format off */
static const struct profile profiles[] = {
    {"coral", "Vivante OpenCL Device GC7000L.6214.0000", "Vivante Corporation", "OpenCL 1.2 V6.4.2.256507",
     0x564956, 1024, {1024, 1024, 1024}, {256, 256, 256}, CL_INVALID_WORK_GROUP_SIZE,
     SMALL_BOARD, .units = 1, .memory = 256 * MIB, .image_size = 8192, .halves = 1},
    {"vivante", "Vivante OpenCL Device GC7000 (simulated)", "Vivante Corporation", "OpenCL 1.2 simulated",
     0x564956, 1024, {1024, 1024, 1024}, {224, 128, 448}, CL_INVALID_WORK_GROUP_SIZE,
     SMALL_BOARD, .units = 4, .memory = 256 * MIB, .image_size = 8192},
    {"midgard", "Mali-T860 (simulated)", "ARM", "1.2 simulated",
     0x13B5, 256, {256, 256, 256}, {256, 128, 64}, CL_OUT_OF_RESOURCES,
     SMALL_BOARD, .units = 4, .memory = 1024 * MIB, .image_size = 8192},
    {"adreno", "QUALCOMM Adreno (simulated)", "QUALCOMM", "OpenCL 1.2 simulated",
     0x5143, 2048, {1024, 1024, 64}, {896, 896, 896}, CL_INVALID_WORK_GROUP_SIZE,
     SMALL_BOARD, .units = 2, .memory = 1024 * MIB, .image_size = 8192},
    {"videocore", "VideoCore IV GPU (simulated)", "Broadcom", "0.4 simulated",
     0x14E4, 12, {12, 12, 12}, {12, 12, 12}, CL_INVALID_WORK_GROUP_SIZE,
     SMALL_BOARD, .units = 1, .memory = 128 * MIB, .image_size = 2048, .in_order = 1},
    {"pocl", NULL, NULL, NULL,
     0, 4096, {4096, 4096, 4096}, {256, 256, 256}, .too_large = CL_INVALID_WORK_GROUP_SIZE},
};
/* clang-format on */

static void apply_switch(const char *word)
{
    static const struct {
        const char *name;
        size_t *value;
    } switches[] = {
#define SWITCH(name) {#name "=", &board.name},
#include "drivers/simboard/switches.def"
#undef SWITCH
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (starts_with(word, switches[i].name)) {
            *switches[i].value = strtoul(word + strlen(switches[i].name), NULL, 10);
            return;
        }
    }
    give_up("no such switch", word);
}

void choose_board(void)
{
    char words[256];
    char *rest;
    const char *choice = getenv("SIMBOARD");
    snprintf(words, sizeof words, "%s", choice && *choice ? choice : "coral");
    const char *name = strtok_r(words, ",", &rest);
    for (size_t i = 0; name && i < COUNT_OF(profiles); i++) {
        if (strcmp(name, profiles[i].name) == 0)
            board = profiles[i];
    }
    if (!board.name)
        give_up("no such board", words);
    for (const char *word; (word = strtok_r(NULL, ",", &rest));)
        apply_switch(word);
    if (!board.allocation)
        board.allocation = board.memory / 2;
}
