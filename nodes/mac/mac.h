/* A MAC that filters, acknowledges, and makes single attempts at sending. Call it from the service. */
#pragma once

#include "mac/csl.h"
#include "mac/frame.h"
#include "mac/security.h"
#include "platforms/phy.h"

typedef struct {
    phy_settings_t phy;
    uint16_t pan_id;
    uint16_t short_address;
    uint16_t alternate_short_address;
    uint64_t extended_address;
    bool promiscuous;
    bool pending_for_all; /* for every poll; else only for the addresses that were added */
    security_settings_t security;
    csl_settings_t csl;
} mac_settings_t;

typedef struct {
    uint8_t psdu[PHY_MAX_PSDU_BYTES];
    uint8_t length;
    uint8_t channel;
    int8_t rssi_dbm;
    uint8_t lqi;
    bool acked_with_pending;
    uint8_t ack_key_index; /* 0 unless its ACK was secured */
    uint32_t ack_counter;
    uint64_t end_us;
} mac_frame_t;

typedef struct {
    uint8_t *psdu; /* stays valid until the outcome */
    uint8_t length;
    uint8_t channel;
    bool uses_csma;
    uint8_t max_backoffs;
    bool listens_while_waiting;
    bool needs_sealing; /* with a key index of 0, the MAC writes its key's and a frame counter into `psdu` */
    bool is_retry;
    bool was_sent_before; /* to a sleepy child, and the stack has made it anew */
    bool is_timed;        /* it gets one CCA at most, and finds the channel busy if it is too late */
    uint64_t delimiter_end_us;
} mac_attempt_t;

typedef enum { MAC_NOTHING_YET, MAC_SENT, MAC_NO_ACK, MAC_CHANNEL_BUSY, MAC_SCANNED } mac_status_t;

typedef struct {
    mac_status_t status;
    mac_frame_t *ack; /* if one came */
    int8_t energy_dbm;
} mac_outcome_t;

/* ACKs are due too soon for a serial line, so a radio at the far end of one replaces the whole MAC. */
typedef struct mac {
    void (*init)(void);
    void (*configure)(const mac_settings_t *settings);
    void (*sleep)(void);
    void (*listen)(uint8_t channel);
    /* It listens then even if it sleeps, until a frame for it has come. One that has begun is awaited. */
    void (*listen_at)(uint8_t channel, uint64_t start_us, uint32_t duration_us);

    /* One at a time. An outcome requests the service, and leaves the radio listening. */
    void (*send)(const mac_attempt_t *attempt);
    void (*scan)(uint8_t channel, uint32_t duration_us);
    mac_outcome_t (*take_outcome)(void);

    /* A frame requests the service, and stays until it is dropped. NULL if there is none. */
    mac_frame_t *(*oldest_frame)(void);
    void (*drop_oldest_frame)(void);

    bool (*add_pending)(frame_address_t address);
    bool (*holds_pending)(frame_address_t address);
    bool (*remove_pending)(frame_address_t address);
    void (*clear_pending)(uint8_t address_size);
    bool (*set_probing)(frame_address_t address, uint8_t metrics);
} mac_t;

/* The MAC on the node's own radio. */
extern const mac_t local_mac;
