/* A host that says a file's messages in its first turn, and only the last of them in each later one.
 * Arguments: FILE LAST_MESSAGE_BYTES */
#include <stdio.h>
#include <stdlib.h>

#include "host.h"

static uint8_t script[1 << 20];
static size_t script_bytes, last_bytes, said_bytes;

static void turn(void *self, host_messages_t *messages) {
    *messages = (host_messages_t){script + said_bytes, script_bytes - said_bytes};
    said_bytes = script_bytes - last_bytes;
}

void host_prepare(char **arguments) {
    script_bytes = fread(script, 1, sizeof script, fopen(arguments[0], "rb"));
    last_bytes = strtoul(arguments[1], NULL, 10);
}

void host_open(const host_setup_t *setup, host_t *host) {
    host->turn = turn;
}
