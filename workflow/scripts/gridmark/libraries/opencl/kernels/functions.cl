// Functions of float vectors, accurate to about 1e-7. A CPU driver's built-in functions may not be vectorised.

#define int_vec JOIN(int, WIDTH)

INLINE WIDE vec exponential(vec x)
{
    x = smaller(x, 88.0f);
    x = larger(x, -87.0f);
    // Adding 1.5 x 2^23 rounds to a whole number, which is then in the low bits.
    const vec shifted = x * 1.44269504f + 12582912.0f, twos = shifted - 12582912.0f;
    const vec r = x - twos * 0.693145752f - twos * 1.42860682e-6f;
    const vec series = 1 + r * (1 + r * (0.5f + r * (1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f))))));
    return series * JOIN(as_, vec)((JOIN(as_, int_vec)(shifted) << 23) + 0x3f800000);
}

INLINE WIDE vec logistic(vec x)
{
    return 1 / (1 + exponential(-x));
}

// The normal distribution's integral, by formula 7.1.26 of Abramowitz and Stegun.
INLINE WIDE vec normal_integral(vec x)
{
    const vec t = 1 / (1 + 0.3275911f * M_SQRT1_2_F * larger(x, -x));
    const vec series = 0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    const vec tail = 0.5f * t * series * exponential(-0.5f * x * x);
    return x > 0 ? 1 - tail : tail;
}
