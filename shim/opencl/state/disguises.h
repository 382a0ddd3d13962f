/*
 * The objects that stand for what the program asked for, and must answer as that would: the command
 * type of an emulated command's event, and the flag that a queue was made without.
 */
#pragma once

#include <stdint.h>

void disguise_set(const void *handle, uint32_t answer);
/* 0 if it has none. */
uint32_t disguise_of(const void *handle);
/* Call it before the driver may give the handle to another object. */
void disguise_forget(const void *handle);
