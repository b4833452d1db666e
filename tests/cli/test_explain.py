from toy import SHOP, Toy

TEST_OF_NOTHING = "def test_fee():\n    fee()\n"


def sentences(project, *arguments):
    """The lines below each mutant."""
    lines = project.run("explain", *arguments, expect=0).output.splitlines()
    return [line.strip() for line in lines if line.startswith("    ")]


def test_it_says_in_a_sentence_what_changed_and_which_test_it_reaches_and_starts_no_engine(shop):
    shop.write("tests/check.toy", "def same(a, b):\n    assert a == b\n")
    shop.edit("tests/shop.toy", "assert left(1) == 9", "same(left(1), 9)")
    shop.run("verify", expect=0)
    shop.edit("tests/check.toy", "==", ">=")
    output = shop.run("explain", env={"TOY_CHILD": str(shop.root / "started")}, expect=0).output
    assert output.splitlines() == [
        "shop: about 1 mutant would be tested again, and 5 verdicts kept; that takes about 1 s",
        "",
        "src/stock.toy:2  10 -> 11",
        '    same (tests/check.toy:1) changed, and the test "test_left", which killed this mutant, runs that code.',
    ]
    assert not (shop.root / "started").exists()
    shop.run("verify", expect=1)
    assert shop.counts()[:2] == (1, 5)


def test_it_gives_one_example_for_each_declaration_that_an_edit_reaches(shop):
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    seen = 'rate (src/price.toy:1) changed, and the test "test_price", which killed this mutant, runs that code.'
    assert sentences(shop) == [seen, seen, "That edit also reaches 1 other mutant in price."]


def test_it_names_a_test_that_ran_a_survivor_and_none_for_code_that_no_test_runs(tmp_path):
    source = "def fee():\n    return 3\n\ndef idle():\n    return 5\n"
    project = Toy.create(tmp_path / "shop", {**SHOP, "src/fee.toy": source, "tests/fee.toy": TEST_OF_NOTHING})
    project.run("baseline", expect=0)
    project.edit("src/fee.toy", "return 3", "return 1 + 2")
    project.edit("src/fee.toy", "return 5", "return 6")
    assert sentences(project) == [
        'fee (src/fee.toy:1) changed, and the test "test_fee", which runs this mutant, runs that code.',
        "idle (src/fee.toy:4) changed, and this mutant is in that code.",
    ]


def test_it_says_when_code_that_a_test_used_was_removed(tmp_path):
    shop = Toy.create(tmp_path / "shop", {**SHOP, "tests/set_up.toy": "def set_up():\n    pass\n"})
    shop.run("baseline", expect=0)
    (shop.root / "tests/set_up.toy").unlink()
    assert sentences(shop, "src/stock.toy") == [
        'Some code was removed or moved, and the test "test_left", which killed this mutant, ran it.'
    ]


def test_a_file_and_line_narrow_it(shop):
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    assert "src/price.toy:4  " in shop.run("explain", "src/price.toy:5:30", expect=0).output
    assert "src/price.toy:4  " not in shop.run("explain", "src/price.toy:2", expect=0).output
    assert "no edit reaches a mutant here" in shop.run("explain", "./src/stock.toy", expect=0).output
    assert 'Did you mean "src/stock.toy"' in shop.run("explain", "src/stok.toy", expect=3).output


def test_it_says_when_nothing_would_be_tested(shop):
    shop.edit("src/price.toy", "return 7", "return 7  # cents")
    assert "nothing would be tested" in shop.run("explain", expect=0).output


def test_it_says_why_everything_would_be_tested(shop, tmp_path):
    shop.write("toy.cfg", "1")
    assert "all mutants would be tested, as toy.cfg changed" in shop.run("explain", expect=0).output
    new = Toy.create(tmp_path / "new")
    new.commit()
    assert "no ledger of earlier verdicts yet" in new.run("explain", expect=0).output
    assert new.git("status", "--porcelain") == ""


def test_it_names_new_code(shop):
    shop.write("src/tax.toy", "def tax():\n    return 2\n")
    shop.write("tests/more.toy", "def test_unused():\n    unused()\n")
    output = shop.run("explain", expect=0).output
    assert "src/tax.toy\n    This source file is new" in output
    assert "test_unused (tests/more.toy:1) is new, and may now lead a test to this mutant." in output


def test_where_no_known_mutant_is_reached_it_speaks_of_the_new_ones(shop):
    shop.write("src/stock.toy", shop.read("src/stock.toy") + "\ndef tax():\n    return 2\n")
    output = shop.run("explain", expect=0).output
    assert output.startswith("shop: only new mutants, if any, would be tested, and 6 verdicts kept; ")
    assert "tax is new or changed, so any mutant in it would be tested." in output


def test_it_names_a_file_that_a_test_reads_and_one_that_takes_a_build_to_judge(shop):
    shop.write("data/left.txt", "9")
    shop.edit("tests/shop.toy", "== 9", "== int(read('data/left.txt'))")
    shop.run("verify", expect=0)
    shop.write("data/left.txt", "09")
    assert sentences(shop) == [
        'There is a change to data/left.txt, and the test "test_left", which killed this mutant, reads it.'
    ]
    shop.write("data/more.txt", "")
    assert "data/more.txt changed, and only a build can show" in shop.run("explain", expect=0).output


def test_it_names_code_that_only_the_mutant_makes_a_test_run(tmp_path):
    source = "def fee():\n    return far() if 0 else None\n\ndef far():\n    return None\n"
    project = Toy.create(tmp_path / "shop", {**SHOP, "src/fee.toy": source, "tests/fee.toy": TEST_OF_NOTHING})
    project.run("baseline", expect=0)
    project.edit("src/fee.toy", "    return None", "    return []")
    assert sentences(project)[0] == "far (src/fee.toy:4) changed, and a test that this verdict rests on ran that code."
