/* What patch.cmake makes OpenThread ask the firmware. */
#pragma once

#include <openthread/message.h>
#include <stdbool.h>

#include "observers.h"

#ifdef __cplusplus
extern "C" {
#endif

bool port_drops_packet(const otMessage *packet);
bool port_manages_queue(void);
void port_message_left_queue(otError error);
bool port_frame_was_preempted(void);
bool port_searches_for_parent(void);
bool port_chooses_address(uint8_t *address);
bool port_defers_children(void *table);
uint16_t port_buffer_count(void);
void port_cipher_begins(void);
void port_cipher_ends(void);

#ifdef __cplusplus
}

struct port_cipher_t {
    ~port_cipher_t() {
        port_cipher_ends();
    }
};
#endif
