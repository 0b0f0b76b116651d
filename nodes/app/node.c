/* The OpenThread node: starts the stack, runs it, and carries out the controller's commands. */
#include <openthread/tasklet.h>

#include "app/border/border.h"
#include "app/forwarding.h"
#include "app/groups.h"
#include "app/life_cycle/dataset.h"
#include "app/life_cycle/life_cycle.h"
#include "app/life_cycle/network.h"
#include "app/mesh.h"
#include "app/net_openthread.h"
#include "app/sealing.h"
#include "app/srp/srp_client.h"
#include "app/srp/srp_server.h"
#include "app/try.h"
#include "application/application.h"
#include "console/console.h"
#include "console/records.h"
#include "mac/frame_loss.h"
#include "mac/remote_mac.h"
#include "memory/taken.h"
#include "openthread/port.h"
#include "platforms/platform.h"
#include "support/timers.h"
#include "trace/routes.h"
#include "trace/trace.h"
#include "workloads/start.h"

static otInstance *instance;

void node_start(void) {
    port_radio_init(platform_mac());
    instance = otInstanceInitSingle();
    mesh_init(instance);
    net_init(instance);
    sealing_init();
    life_cycle_init(instance);
    /* This goes out first, on an idle line: the controller reads the node's clock from its arrival. */
    RECORD(KIND_BOOTED, booted_t, .version = CONSOLE_VERSION,
           .batch_address = platform_code_address(&records_batch));
    records_send();
    port_cli_init(instance);
}

/* The application comes second, so that its own settings stand. The command is repeated once the node has
 * made those. */
static otError configure(otInstance *, const configure_t *command) {
    static bool is_configured;
    if (!is_configured) {
        TRY(mesh_configure(instance, command));
        is_configured = true;
        application_start(instance);
    } else {
        TRY(dataset_keep_own_settings(instance, command));
    }
    mesh_report_address(instance);
    return OT_ERROR_NONE;
}

void node_service(void) {
    timers_fire_due();
    console_service();
    sealing_service();
    do {
        port_radio_service(instance);
        otTaskletsProcess(instance);
    } while (otTaskletsArePending(instance));
    trace_observe(instance, 0, 0, observe_routes);
    memory_report();
    srp_client_report();
    records_send_if_old();
    timers_set_alarm();
}

#define RUN(handler, type) (size == sizeof(type) ? handler(instance, (const type *)body) : OT_ERROR_PARSE)

static otError run_command(uint8_t kind, const void *body, size_t size) {
    switch (kind) {
    case KIND_CONFIGURE:
        return RUN(configure, configure_t);
    case KIND_SET_NETWORK:
        return network_set(instance, body, size);
    case KIND_ALLOW_NEIGHBOUR:
        return RUN(mesh_allow, allow_neighbour_t);
    case KIND_START_THREAD:
        return mesh_start(instance);
    case KIND_START_FLOW:
        return size == sizeof(start_flow_t) ? start_flow(body) : OT_ERROR_PARSE;
    case KIND_JOIN_GROUP:
        return RUN(groups_join, join_group_t);
    case KIND_SERVE_PAGE:
        return start_page(body, size);
    case KIND_SERVE_SECURE_PAGE:
        return size == sizeof(serve_secure_page_t) ? start_secure_page(body) : OT_ERROR_PARSE;
    case KIND_DROP_PACKETS:
        return size == sizeof(drop_packets_t) ? forwarding_add_loss(body) : OT_ERROR_PARSE;
    case KIND_PROVIDE:
        return size >= sizeof(provide_t) ? sealing_provide(body, size - sizeof(provide_t)) : OT_ERROR_PARSE;
    case KIND_LOAD_KEYS:
        return size >= sizeof(load_keys_t) ? sealing_load(body, size - sizeof(load_keys_t)) : OT_ERROR_PARSE;
    case KIND_START_ROTATIONS:
        return size == sizeof(start_rotations_t) ? sealing_start(body) : OT_ERROR_PARSE;
    case KIND_PACKET:
        return border_take_packet(instance, body, size);
    case KIND_SHARE_WIRE:
        return border_share_wire(instance);
    case KIND_NEIGHBOUR_SOLICITATION:
        return border_answer_solicitation();
    case KIND_SERVE_REGISTRATIONS:
        return RUN(srp_server_stand_by, serve_registrations_t);
    case KIND_REGISTER_SERVICE:
        return size >= sizeof(register_service_t)
                   ? srp_client_register(instance, body, size - sizeof(register_service_t))
                   : OT_ERROR_PARSE;
    case KIND_DROP_FRAMES:
        return size == sizeof(drop_frames_t) ? frame_loss_add(body) : OT_ERROR_PARSE;
    case KIND_RADIO_OUTCOME:
    case KIND_RADIO_RECEIVED:
        remote_mac_take(kind, body, size);
        port_radio_service(instance);
        return OT_ERROR_NONE;
    case KIND_REPORT_ROLE:
        mesh_report_role(instance);
        return OT_ERROR_NONE;
    case LIFE_CYCLE_COMMANDS:
        return life_cycle_on_command(instance, kind, body, size);
    case KIND_FLUSH:
        return OT_ERROR_NONE;
    default:
        return platform_on_command(kind, body, size);
    }
}

uint8_t console_on_command(uint8_t kind, const void *body, size_t size) {
    return (uint8_t)run_command(kind, body, size);
}
