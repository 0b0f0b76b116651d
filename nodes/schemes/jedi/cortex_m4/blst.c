/* blst, unchanged, but with its hottest field functions weak, so that those of this folder replace them. */
#pragma weak add_mod_384
#pragma weak sub_mod_384
#pragma weak mul_mont_384
#pragma weak sqr_mont_384
#pragma weak mul_mont_384x
#pragma weak sqr_n_mul_mont_383
#pragma weak mul_by_3_mod_384
#pragma weak lshift_mod_384

/* GCC would copy a function that is marked inline into its callers, weak or not. */
#define inline

#include <server.c>
