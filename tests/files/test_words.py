from react_cli.files.words import keywords, stems


def test_forms_of_a_word_share_a_stem():
    assert stems("Warranties, CAFÉS and booking") == stems("warranty cafe and booked")


def test_keywords_hold_the_parts_of_names_and_no_function_words():
    assert keywords("What is the get_weather of readFile?") == {
        "get",
        "weather",
        "readfil",
        "read",
        "file",
    }
