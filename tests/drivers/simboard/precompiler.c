/*
 * Has the process at $SIMBOARD_PRECOMPILER fill PoCL's cache ahead of a build, which is quicker
 * (see tests/e2e/precompiler.py). The build itself is still made here, so if the request is lost,
 * only time is.
 */
#include "drivers/simboard/simboard.h"

#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void send_text(int peer, const char *text)
{
    send(peer, text, strlen(text) + 1, MSG_NOSIGNAL);
}

void precompile(cl_program program, const char *options)
{
    const char *path = getenv("SIMBOARD_PRECOMPILER");
    char folder[PATH_MAX];
    if (!path || !getcwd(folder, sizeof folder))
        return;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (peer < 0)
        return;
    char *source = whole_source(program);
    if (*source && connect(peer, (struct sockaddr *)&address, sizeof address) == 0) {
        send_text(peer, folder);
        send_text(peer, options ? options : "");
        send_text(peer, source);
        shutdown(peer, SHUT_WR);
        recv(peer, &(char){0}, 1, 0); /* until the other end closes */
    }
    free(source);
    close(peer);
}
