/* Works out the constants of kernels/residues.h. */
#include "backend/cuda/moduli.h"

#include "base/type.h"

/* The largest that are coprime; and the same among those whose primes are all 1 modulo 4. */
static const int REAL_MODULI[] = {256, 255, 253, 251, 247, 241, 239, 233,
                                  229, 227, 223, 217, 211, 199, 197, 193};
static const int COMPLEX_MODULI[] = {241, 233, 229, 221, 205, 197, 193, 181, 173,
                                     157, 149, 137, 113, 109, 101, 97,  89};

/* What is left of half the product covers the rounding of the elements, and of the multiple. */
static const double USED_SHARE = 0.499;

int ryi_moduli_count(ry_type type)
{
    return type == RY_CF64 ? 17 : type == RY_F64 ? 16 : 8;
}

static int inverse_of(int number, int modulus)
{
    int inverse = 1;
    while (number * inverse % modulus != 1)
        inverse++;
    return inverse;
}

static int root_of_minus_one(int modulus)
{
    int root = 1;
    while ((root * root + 1) % modulus != 0)
        root++;
    return root;
}

/* The part counts for `unit` in the first channel, and comes out of the channels times `gain`. */
static void set_part(ryi_modulus *modulus, bool single, ryi_wide product, int part, int unit, int gain)
{
    const int p = modulus->value;
    for (int byte = 0, worth = unit; byte < 8; byte++, worth = worth * 256 % p)
        modulus->digits[part][byte / 4] |= (uint32_t)(uint8_t)(2 * worth < p ? worth : worth - p)
                                           << byte % 4 * 8;
    modulus->bias[part] = -(int)(ryi_residue_offset(single) % (uint64_t)p) * unit % p;
    const ryi_wide others = product / (unsigned)p;
    const int factor = inverse_of((int)(others % (unsigned)p) * gain % p, p);
    const ryi_wide weight = others * (unsigned)factor;
    modulus->weights[part][0] = (uint64_t)weight;
    modulus->weights[part][1] = (uint64_t)(weight >> 64);
    modulus->fractions[part] = (double)factor / p;
}

ryi_moduli ryi_moduli_for(ry_type type)
{
    const bool is_complex = ryi_type(type)->is_complex, single = ryi_type(type)->real == RY_F32;
    const int *values = is_complex ? COMPLEX_MODULI : REAL_MODULI;
    ryi_moduli moduli = {.count = ryi_moduli_count(type)};
    ryi_wide product = 1;
    for (int i = 0; i < moduli.count; i++)
        product *= (unsigned)values[i];
    for (int i = 0; i < moduli.count; i++) {
        ryi_modulus *modulus = &moduli.list[i];
        modulus->value = values[i];
        modulus->inverse = 1.0F / (float)values[i];
        set_part(modulus, single, product, 0, 1, is_complex ? 2 : 1);
        if (is_complex) {
            const int root = root_of_minus_one(values[i]);
            set_part(modulus, single, product, 1, root, 2 * root);
        }
    }
    moduli.product[0] = (uint64_t)product;
    moduli.product[1] = (uint64_t)(product >> 64);
    moduli.radius =
        fmin(sqrt(USED_SHARE * (double)product), 2 * USED_SHARE * (double)ryi_residue_offset(single));
    return moduli;
}
