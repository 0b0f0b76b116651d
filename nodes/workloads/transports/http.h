/* As much of HTTP/1.1 as the flows need. A flow's resource is its number: POST /7. `/` is the page. */
#pragma once

#include "workloads/core/flows.h"

#define HTTP_PORT 80

typedef struct {
    char line[32]; /* of a longer one, the start is enough */
    uint8_t line_size;
    bool has_first_line, is_complete, wants_no_body;
    uint32_t number; /* the path of a request, or the status of a response */
    uint32_t body_bytes;
} http_head_t;

/* Returns how many of the bytes belong to the head. */
size_t http_read_head(http_head_t *head, const uint8_t *bytes, size_t count);

/* The stream must have room for 128 bytes. */
void http_write_request(net_tcp_t *tcp, const flow_t *flow, uint32_t body_bytes);
/* Without a flow, it is "not found". */
void http_write_response(net_tcp_t *tcp, const flow_t *flow, bool body_follows);
