// What the programs for a card share. Usage: PROGRAM SCENARIO [NUMBER]
// Each prints the statuses that it gets. One that leaks frees everything if its number is 1.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#define SHOW(call) printf("%d ", (int)(call))

static int number;

struct scenario {
    const char *name;
    void (*run)();
};

static void play(int count, char **arguments, std::initializer_list<scenario> scenarios)
{
    for (const scenario &scenario : scenarios) {
        if (count > 1 && strcmp(arguments[1], scenario.name) == 0) {
            number = count > 2 ? atoi(arguments[2]) : 0;
            return scenario.run();
        }
    }
    exit(2);
}
