def test_the_console_shows_only_the_first_of_many_survivors(shop):
    shop.write("src/many.toy", "".join(f"def unused_{number}():\n    return {number}\n" for number in range(400)))
    gate, work = shop.run("verify", expect=1).output, shop.run("survivors", expect=0).output
    assert (gate.count("    id: "), "and 350 more" in gate) == (50, True)
    assert (work.count(" column "), "and 203 more" in work) == (200, True)
    assert shop.run("survivors", "--json", expect=0).output.count('"id"') == 403
