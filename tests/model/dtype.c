#include "base/unit.h"

#include <math.h>

#include "model/dtype.h"

static double decoded(cairn_dtype dtype, uint64_t bits)
{
    double numbers[2];
    assert_int_equal(cairn_dtype_decode(dtype, &bits, numbers), 1);
    return numbers[0];
}

TEST(sizes_follow_the_numbers_of_the_format)
{
    static const size_t sizes[] = {0, 1, 1, 2, 4,  8, 1, 2, 4, 8, 2, 2,
                                   4, 8, 4, 8, 16, 1, 1, 1, 1, 1, 1, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const bool is_complex = i >= CAIRN_C32 && i <= CAIRN_C128;
        assert_int_equal(cairn_dtype_size((cairn_dtype)i), sizes[i]);
        if (sizes[i])
            assert_int_equal(dtype_number_size((cairn_dtype)i),
                             is_complex ? sizes[i] / 2 : sizes[i]);
    }
    assert_int_equal(cairn_dtype_size((cairn_dtype)-1), 0);
}

TEST(small_floats_have_the_extremes_of_their_definitions)
{
    static const struct {
        cairn_dtype dtype;
        uint64_t bits;
        double value;
    } cases[] = {
        {CAIRN_F8_E4M3FN, 0x7e, 448},       {CAIRN_F8_E4M3FN, 0x01, 0x1p-9},
        {CAIRN_F8_E4M3FN, 0xb8, -1},        {CAIRN_F8_E4M3FN, 0x80, -0.0},
        {CAIRN_F8_E5M2, 0x7b, 57344},       {CAIRN_F8_E5M2, 0x01, 0x1p-16},
        {CAIRN_F8_E5M2, 0x7c, INFINITY},    {CAIRN_F8_E5M2, 0xfc, -INFINITY},
        {CAIRN_F8_E4M3FNUZ, 0x7f, 240},     {CAIRN_F8_E4M3FNUZ, 0x01, 0x1p-10},
        {CAIRN_F8_E5M2FNUZ, 0xff, -57344},  {CAIRN_F8_E5M2FNUZ, 0x01, 0x1p-17},
        {CAIRN_F8_E8M0FNU, 0x00, 0x1p-127}, {CAIRN_F8_E8M0FNU, 0xfe, 0x1p127},
        {CAIRN_F16, 0x7bff, 65504},         {CAIRN_F16, 0x0001, 0x1p-24},
        {CAIRN_F16, 0xfc00, -INFINITY},     {CAIRN_F16, 0x3c00, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double value = decoded(cases[i].dtype, cases[i].bits);
        assert_true(value == cases[i].value && !signbit(value) == !signbit(cases[i].value));
    }
}

TEST(each_8_bit_float_has_just_its_own_nans)
{
    for (uint64_t bits = 0; bits < 256; bits++) {
        assert_int_equal(!!isnan(decoded(CAIRN_F8_E4M3FN, bits)), (bits & 0x7f) == 0x7f);
        assert_int_equal(!!isnan(decoded(CAIRN_F8_E5M2, bits)), (bits & 0x7f) > 0x7c);
        assert_int_equal(!!isnan(decoded(CAIRN_F8_E4M3FNUZ, bits)), bits == 0x80);
        assert_int_equal(!!isnan(decoded(CAIRN_F8_E5M2FNUZ, bits)), bits == 0x80);
        assert_int_equal(!!isnan(decoded(CAIRN_F8_E8M0FNU, bits)), bits == 0xff);
    }
}

static void assert_same(double a, double b)
{
    assert_true(a == b || (isnan(a) && isnan(b)));
}

TEST(wide_floats_agree_with_the_processor)
{
    for (int round = 0; round < 20000; round++) {
        const uint64_t bits = random_bits();
        const uint32_t upper = (uint32_t)bits << 16;
        float floats[2];
        double numbers[2];
        memcpy(numbers, &bits, 8);
        assert_same(decoded(CAIRN_F64, bits), numbers[0]);
        memcpy(floats, &bits, 8);
        assert_same(decoded(CAIRN_F32, bits), floats[0]);
        assert_int_equal(cairn_dtype_decode(CAIRN_C64, &bits, numbers), 2);
        assert_same(numbers[0], floats[0]);
        assert_same(numbers[1], floats[1]);
        memcpy(floats, &upper, 4);
        assert_same(decoded(CAIRN_BF16, bits), floats[0]);
    }
}

TEST(a_float4_pair_has_its_low_half_first)
{
    static const double values[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    for (int bits = 0; bits < 256; bits++) {
        double numbers[2];
        assert_int_equal(cairn_dtype_decode(CAIRN_F4_E2M1FN_X2, &bits, numbers), 2);
        assert_true(numbers[0] == (bits & 0x08 ? -1 : 1) * values[bits & 7]);
        assert_true(numbers[1] == (bits & 0x80 ? -1 : 1) * values[bits >> 4 & 7]);
    }
}

TEST(integers_keep_their_sign)
{
    int64_t value;
    assert_true(decoded(CAIRN_I8, 0x80) == -128 && decoded(CAIRN_U8, 0x80) == 128);
    assert_true(decoded(CAIRN_I32, UINT32_MAX) == -1 && decoded(CAIRN_BOOL, 2) == 1);
    assert_true(decoded(CAIRN_U64, UINT64_MAX) == 0x1p64);
    assert_false(dtype_to_int(CAIRN_U64, &(uint64_t){UINT64_MAX}, &value));
    assert_true(dtype_to_int(CAIRN_I64, &(int64_t){INT64_MIN}, &value) && value == INT64_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_follow_the_numbers_of_the_format),
        cmocka_unit_test(small_floats_have_the_extremes_of_their_definitions),
        cmocka_unit_test(each_8_bit_float_has_just_its_own_nans),
        cmocka_unit_test(wide_floats_agree_with_the_processor),
        cmocka_unit_test(a_float4_pair_has_its_low_half_first),
        cmocka_unit_test(integers_keep_their_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
