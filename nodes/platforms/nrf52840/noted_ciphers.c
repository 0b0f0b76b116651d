/* Notes the time in Mbed TLS's ciphers, hashes and curves. The linker leads the calls here. */
#include <stdint.h>

#include "trace/activity.h"

/* Each of their arguments takes one word, so only the count matters. */
#define WORDS_2(type) type a, type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_6(type) WORDS_4(type), type e, type f
#define WORDS_9(type) WORDS_6(type), type g, type h, type i
#define WORDS_11(type) WORDS_9(type), type j, type k

#define NOTED(wrapper, real, count)                                                                          \
    int real(WORDS_##count(uintptr_t));                                                                      \
    int wrapper(WORDS_##count(uintptr_t)) {                                                                  \
        CORE_NOTE(CIPHER_BEGINS);                                                                            \
        int result = real(WORDS_##count());                                                                  \
        CORE_NOTE(WORK_ENDS);                                                                                \
        return result;                                                                                       \
    }

NOTED(__wrap_mbedtls_cipher_setkey, __real_mbedtls_cipher_setkey, 4)
NOTED(__wrap_mbedtls_cipher_auth_encrypt_ext, __real_mbedtls_cipher_auth_encrypt_ext, 11)
NOTED(__wrap_mbedtls_cipher_auth_decrypt_ext, __real_mbedtls_cipher_auth_decrypt_ext, 11)
NOTED(__wrap_mbedtls_md_update, __real_mbedtls_md_update, 3)
NOTED(__wrap_mbedtls_md_finish, __real_mbedtls_md_finish, 2)
NOTED(__wrap_mbedtls_md_hmac_starts, __real_mbedtls_md_hmac_starts, 3)
NOTED(__wrap_mbedtls_md_hmac_update, __real_mbedtls_md_hmac_update, 3)
NOTED(__wrap_mbedtls_md_hmac_finish, __real_mbedtls_md_hmac_finish, 2)
NOTED(__wrap_mbedtls_sha256_update, __real_mbedtls_sha256_update, 3)
NOTED(__wrap_mbedtls_sha256_finish, __real_mbedtls_sha256_finish, 2)
NOTED(__wrap_mbedtls_ecjpake_read_round_one, __real_mbedtls_ecjpake_read_round_one, 3)
NOTED(__wrap_mbedtls_ecjpake_read_round_two, __real_mbedtls_ecjpake_read_round_two, 3)
NOTED(__wrap_mbedtls_ecjpake_write_round_one, __real_mbedtls_ecjpake_write_round_one, 6)
NOTED(__wrap_mbedtls_ecjpake_write_round_two, __real_mbedtls_ecjpake_write_round_two, 6)
NOTED(__wrap_mbedtls_ecjpake_derive_secret, __real_mbedtls_ecjpake_derive_secret, 6)
NOTED(__wrap_mbedtls_ecp_gen_key, __real_mbedtls_ecp_gen_key, 4)
NOTED(__wrap_mbedtls_ecdsa_sign_det_ext, __real_mbedtls_ecdsa_sign_det_ext, 9)
NOTED(__wrap_mbedtls_ecdsa_verify, __real_mbedtls_ecdsa_verify, 6)
