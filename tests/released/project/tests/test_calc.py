import calc


def test_rounding():
    assert calc.round_cents(1.234) == 1.23
