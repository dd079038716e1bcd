from react_cli.wording import counted, listed


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "row") for n in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]


def test_a_long_list_says_how_many_it_leaves_out():
    assert [listed("abc", most) for most in (1, 3)] == ["a and 2 more", "a, b, c"]
