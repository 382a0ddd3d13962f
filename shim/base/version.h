/* The Makefile reads it from here too. */
#pragma once

#define GPUSHIM_VERSION "1.0.0"
