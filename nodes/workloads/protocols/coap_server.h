#pragma once

#include "workloads/core/flows.h"

/* Makes the flow a resource of the node's one server. False if memory ran out. */
bool coap_server_start(flow_t *flow);
