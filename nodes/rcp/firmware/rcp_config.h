/* How OpenThread is configured in a radio co-processor. */
#pragma once

#define OPENTHREAD_CONFIG_PLATFORM_INFO "mesh-testbed"
#define OPENTHREAD_CONFIG_PLATFORM_ASSERT_MANAGEMENT 1
#define OPENTHREAD_CONFIG_LOG_OUTPUT OPENTHREAD_CONFIG_LOG_OUTPUT_NONE
#define OPENTHREAD_CONFIG_PLATFORM_USEC_TIMER_ENABLE 1

#define OPENTHREAD_CONFIG_MLE_LINK_METRICS_SUBJECT_ENABLE 1

#ifdef __x86_64__
#define MBEDTLS_AESNI_C
#endif

/* A piece of Spinel must fit into one frame of the console. */
#define OPENTHREAD_CONFIG_NCP_HDLC_TX_CHUNK_SIZE 256
