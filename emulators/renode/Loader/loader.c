/* The library that the air loads for Renode. It starts .NET in the air's process, and leads the entries of
 * host.h to Host/Program.cs. Turns go there directly.
 *
 * Arguments: HOSTFXR_LIBRARY DOTNET_ROOT HOST_ASSEMBLY RENODE_FOLDER */
#include <coreclr_delegates.h>
#include <dlfcn.h>
#include <hostfxr.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "host.h"

enum { HOSTFXR_LIBRARY, DOTNET_ROOT, HOST_ASSEMBLY, RENODE_FOLDER };

static pthread_t starter;
static bool is_starting;
static void (*open_host)(const host_setup_t *, host_t *);

static void check(int status, const char *step) {
    if (status != 0) {
        fprintf(stderr, "cannot start .NET: %s (%#x)\n", step, (unsigned)status);
        _exit(1);
    }
}

static void *entry(get_function_pointer_fn find, const char *name) {
    void *address;
    check(find("Testbed.Host.Program, RenodeHost", name, UNMANAGEDCALLERSONLY_METHOD, NULL, NULL, &address),
          name);
    return address;
}

static void *start(void *given) {
    const char **arguments = given;
    void *library = dlopen(arguments[HOSTFXR_LIBRARY], RTLD_LAZY | RTLD_LOCAL);
    check(!library, library ? "" : dlerror());
    hostfxr_initialize_for_dotnet_command_line_fn initialize =
        dlsym(library, "hostfxr_initialize_for_dotnet_command_line");
    hostfxr_get_runtime_delegate_fn get_delegate = dlsym(library, "hostfxr_get_runtime_delegate");

    struct hostfxr_initialize_parameters places = {sizeof places, NULL, arguments[DOTNET_ROOT]};
    hostfxr_handle context;
    check(initialize(1, &arguments[HOST_ASSEMBLY], &places, &context), "its settings");
    void *find;
    check(get_delegate(context, hdt_get_function_pointer, &find), "its runtime");
    void (*prepare)(const char *) = entry(find, "Prepare");
    prepare(arguments[RENODE_FOLDER]);
    open_host = entry(find, "Open");
    return NULL;
}

/* Several hosts share one runtime. */
void host_prepare(char **arguments) {
    if (!is_starting) {
        is_starting = true;
        check(pthread_create(&starter, NULL, start, arguments), "a thread");
    }
}

void host_open(const host_setup_t *setup, host_t *host) {
    if (is_starting) {
        is_starting = false;
        pthread_join(starter, NULL);
    }
    open_host(setup, host);
}
