import pytest

from mutaflow.languages.dotnet.runners.warm_host import may_hold_state


@pytest.mark.parametrize(
    "name",
    [
        "System.Func`2",
        "System.Collections.Generic.List`1",
        "System.Text.RegularExpressions.Regex",
        "System.Reflection.AssemblyTitleAttribute",
        "System.IO.IOException",
        "Xunit.Assert",
    ],
)
def test_a_type_that_only_computes_holds_no_state(name):
    assert may_hold_state([name], ["Xunit"]) == []


@pytest.mark.parametrize(
    "name",
    [
        "System.AppDomain",
        "System.Activator",
        "System.ComponentModel.TypeDescriptor",
        "System.Reflection.MethodInfo",
        "System.Collections.Unheard.Of",
        "System.Text.Json.JsonSerializer",
        "NUnit.Framework.TestContext",
        "NUnit.Framework.CultureAttribute",
        "<native code>",
    ],
)
def test_any_other_may(name):
    assert may_hold_state([name], ["Xunit"]) == [name]
