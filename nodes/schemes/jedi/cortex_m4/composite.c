/* Those of blst's field functions that are a few calls of field.S. Their portable forms would bypass it. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t fp[12];

void add_mod_384(fp out, const fp a, const fp b, const fp p);
void sub_mod_384(fp out, const fp a, const fp b, const fp p);
void mul_mont_384(fp out, const fp a, const fp b, const fp p, uint32_t n0);

void sqr_mont_384(fp out, const fp a, const fp p, uint32_t n0) {
    mul_mont_384(out, a, a, p, n0);
}

/* a^(2^count) b */
void sqr_n_mul_mont_383(fp out, const fp a, size_t count, const fp p, uint32_t n0, const fp b) {
    fp power;
    for (; count > 0; count--, a = power) {
        mul_mont_384(power, a, a, p, n0);
    }
    mul_mont_384(out, a, b, p, n0);
}

/* Karatsuba's product in Fp2, where i^2 = -1. */
void mul_mont_384x(fp out[2], const fp a[2], const fp b[2], const fp p, uint32_t n0) {
    fp reals, imaginaries, sum_a, sum_b;
    mul_mont_384(reals, a[0], b[0], p, n0);
    mul_mont_384(imaginaries, a[1], b[1], p, n0);
    add_mod_384(sum_a, a[0], a[1], p);
    add_mod_384(sum_b, b[0], b[1], p);
    mul_mont_384(out[1], sum_a, sum_b, p, n0);
    sub_mod_384(out[1], out[1], reals, p);
    sub_mod_384(out[1], out[1], imaginaries, p);
    sub_mod_384(out[0], reals, imaginaries, p);
}

void mul_by_3_mod_384(fp out, const fp a, const fp p) {
    fp twice;
    add_mod_384(twice, a, a, p);
    add_mod_384(out, twice, a, p);
}

void lshift_mod_384(fp out, const fp a, size_t count, const fp p) {
    for (; count > 0; count--, a = out) {
        add_mod_384(out, a, a, p);
    }
}
