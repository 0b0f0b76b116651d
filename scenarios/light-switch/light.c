/* A press of the button toggles the LED of every other node. The pins are those of the nRF52840-DK. */
#include <application.h>
#include <nrf52840.h>
#include <nrf52840_bitfields.h>
#include <openthread/udp.h>
#include <platforms/nrf52840/pins.h>

#include "climate.h"

#define BUTTON_PIN 11
#define LED_PIN 13
#define PORT 7001

static otUdpSocket socket;

static void send_toggle(void *instance, bool is_high) {
    if (is_high) { /* the button was let go */
        return;
    }
    otMessageInfo to = {.mPeerPort = PORT};
    otIp6AddressFromString("ff03::1", &to.mPeerAddr);
    otMessage *message = otUdpNewMessage(instance, NULL);
    if (message && (otMessageAppend(message, "t", 1) || otUdpSend(instance, &socket, message, &to))) {
        otMessageFree(message);
    }
}

static void toggle(void *context, otMessage *message, const otMessageInfo *from) {
    NRF_P0->OUT ^= 1u << LED_PIN;
}

void application_start(otInstance *instance) {
    NRF_P0->OUTSET = 1u << LED_PIN; /* dark */
    NRF_P0->DIRSET = 1u << LED_PIN;

    static pin_watch_t button = {.pin = BUTTON_PIN, .pull = GPIO_PIN_CNF_PULL_Pullup, .changed = send_toggle};
    button.context = instance;
    pins_watch(&button);

    otUdpOpen(instance, &socket, toggle, NULL);
    otUdpBind(instance, &socket, &(otSockAddr){.mPort = PORT}, OT_NETIF_THREAD_INTERNAL);
    climate_start();
}
