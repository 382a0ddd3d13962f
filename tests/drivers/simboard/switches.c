#include "drivers/simboard/simboard.h"

struct profile board;

bool set_switch(const char *word)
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
        if (!starts_with(word, switches[i].name))
            continue;
        char *end;
        const char *number = word + strlen(switches[i].name);
        *switches[i].value = strtoul(number, &end, 10);
        if (end == number || *end)
            give_up("not a number", word);
        return true;
    }
    return false;
}
