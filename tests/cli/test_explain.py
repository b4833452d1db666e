from toy import Toy


def test_it_gives_the_chain_from_the_edit_to_the_test_to_the_mutant_and_starts_no_engine(shop):
    shop.write("tests/check.toy", "def same(a, b):\n    assert a == b\n")
    shop.edit("tests/shop.toy", "assert left(1) == 9", "same(left(1), 9)")
    shop.run("verify", expect=0)
    shop.edit("tests/check.toy", "==", ">=")
    output = shop.run("explain", env={"TOY_CHILD": str(shop.root / "started")}, expect=0).output
    assert output.splitlines() == [
        "shop: about 1 mutant would be tested again, and 5 verdicts kept; that takes about 1 s",
        "",
        "src/stock.toy:2  10 -> 11",
        "    same (tests/check.toy) is new or edited",
        "    which test_left (tests/shop.toy) uses",
        '    which affects the test "test_left"',
        "    which killed it",
    ]
    assert not (shop.root / "started").exists()
    shop.run("verify", expect=1)
    assert shop.counts()[:2] == (1, 5)


def test_a_file_and_line_narrow_it(shop):
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    assert "which price (src/price.toy) uses" in shop.run("explain", "src/price.toy:5:30", expect=0).output
    assert "which price" not in shop.run("explain", "src/price.toy:2", expect=0).output
    assert "no edit reaches a mutant here" in shop.run("explain", "./src/stock.toy", expect=0).output
    assert 'Did you mean "src/stock.toy"' in shop.run("explain", "src/stok.toy", expect=3).output


def test_it_says_when_nothing_would_be_tested(shop):
    shop.edit("src/price.toy", "return 7", "return 7  # cents")
    assert "nothing would be tested" in shop.run("explain", expect=0).output


def test_it_says_why_everything_would_be_tested(shop, tmp_path):
    shop.write("data/rows.csv", "1")
    assert "all mutants would be tested, as data/rows.csv changed" in shop.run("explain", expect=0).output
    new = Toy.create(tmp_path / "new")
    new.commit()
    assert "no ledger yet" in new.run("explain", expect=0).output
    assert new.git("status", "--porcelain") == ""


def test_it_names_new_code(shop):
    shop.write("src/tax.toy", "def tax():\n    return 2\n")
    shop.write("tests/more.toy", "def test_unused():\n    unused()\n")
    output = shop.run("explain", expect=0).output
    assert "src/tax.toy\n    is new among the sources" in output
    assert "which may now run unused (src/stock.toy)" in output
