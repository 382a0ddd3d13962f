/*
 * The boards. Names and device group limits are as users have reported them, and so are the Coral's
 * version, memory sizes and lack of doubles. All else is assumed: nothing was measured on a board.
 */
#include "drivers/simboard/simboard.h"

#include <stdio.h>
#include <unistd.h>

#define MIB (1024UL * 1024)
#define SMALL_BOARD .local_memory = 32768, .alignment = 128, .version = 12

/* clang-format off */
static const struct profile profiles[] = {
    {"coral", "Vivante OpenCL Device GC7000L.6214.0000", "Vivante Corporation", "OpenCL 1.2 V6.4.2.256507",
     {1024, 1024, 1024}, {256, 256, 256}, CL_INVALID_WORK_GROUP_SIZE, .vendor_id = 0x564956, .group = 1024,
     SMALL_BOARD, .units = 1, .memory = 256 * MIB, .image_size = 8192, .halves = 1},
    {"vivante", "Vivante OpenCL Device GC7000 (simulated)", "Vivante Corporation", "OpenCL 1.2 simulated",
     {1024, 1024, 1024}, {224, 128, 448}, CL_INVALID_WORK_GROUP_SIZE, .vendor_id = 0x564956, .group = 1024,
     SMALL_BOARD, .units = 4, .memory = 256 * MIB, .image_size = 8192},
    {"midgard", "Mali-T860 (simulated)", "ARM", "1.2 simulated",
     {256, 256, 256}, {256, 128, 64}, CL_OUT_OF_RESOURCES, .vendor_id = 0x13B5, .group = 256,
     SMALL_BOARD, .units = 4, .memory = 1024 * MIB, .image_size = 8192},
    {"adreno", "QUALCOMM Adreno (simulated)", "QUALCOMM", "OpenCL 1.2 simulated",
     {1024, 1024, 64}, {896, 896, 896}, CL_INVALID_WORK_GROUP_SIZE, .vendor_id = 0x5143, .group = 2048,
     SMALL_BOARD, .units = 2, .memory = 1024 * MIB, .image_size = 8192},
    {"videocore", "VideoCore IV GPU (simulated)", "Broadcom", "0.4 simulated",
     {12, 12, 12}, {12, 12, 12}, CL_INVALID_WORK_GROUP_SIZE, .vendor_id = 0x14E4, .group = 12,
     SMALL_BOARD, .units = 1, .memory = 128 * MIB, .image_size = 2048, .in_order = 1},
    {"pocl", NULL, NULL, NULL,
     {4096, 4096, 4096}, {256, 256, 256}, .too_large = CL_INVALID_WORK_GROUP_SIZE, .group = 4096},
};
/* clang-format on */

/* Takes off the switches at the end. A file's own name may have commas. */
static void load_board(char *choice)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        if (strcmp(choice, profiles[i].name) == 0) {
            board = profiles[i];
            return;
        }
    }
    if (access(choice, F_OK) == 0) {
        load_measured_board(choice);
        return;
    }
    char *comma = strrchr(choice, ',');
    if (!comma)
        give_up("no such board or file", choice);
    *comma = '\0';
    load_board(choice);
    if (comma[1] && !set_switch(comma + 1))
        give_up("no such switch", comma + 1);
}

void choose_board(void)
{
    char words[PATH_MAX];
    const char *choice = getenv("SIMBOARD");
    snprintf(words, sizeof words, "%s", choice && *choice ? choice : "coral");
    load_board(words);
    if (!board.allocation)
        board.allocation = board.memory / 2;
}
