/* Makes the built-in firmware look like Zephyr's from outside: it takes `ot COMMAND`, and has that help text.
 */
#include <application.h>

/* ot::Cli::Interpreter's instance, and its method that runs a line whose words end with NULL. */
extern void *_ZN2ot3Cli11Interpreter12sInterpreterE;
otError _ZN2ot3Cli11Interpreter14ProcessCommandEPNS_5Utils13CmdLineParser3ArgE(void *, char **words);

static otError run_subcommand(void *, uint8_t count, char *arguments[]) {
    char *words[33] = {0};
    for (unsigned index = 0; index < count; index++) {
        words[index] = arguments[index];
    }
    if (!count) {
        otCliOutputFormat("OpenThread subcommands\r\n");
        return OT_ERROR_NONE;
    }
    return _ZN2ot3Cli11Interpreter14ProcessCommandEPNS_5Utils13CmdLineParser3ArgE(
        _ZN2ot3Cli11Interpreter12sInterpreterE, words);
}

static void add_command(void *) {
    static const otCliCommand commands[] = {{"ot", run_subcommand}};
    otCliSetUserCommands(commands, 1, NULL);
}

/* As an image it is never configured, so application_start does not run. */
__attribute__((constructor)) static void start(void) {
    static node_timer_t timer = {.fire = add_command};
    timers_start(&timer, 0);
}

void application_start(otInstance *) {}
