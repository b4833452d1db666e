using Xunit;
using Xunit.Abstractions;
using Xunit.Sdk;

namespace Lib.Tests;

public class CopyTests
{
    [Fact]
    public void A_child_process_with_no_environment_adds_three() => Checks.A_child_process_with_no_environment_adds_three();

    [Fact]
    public void A_copy_from_a_stream_adds_four() => Checks.A_copy_from_a_stream_adds_four();
}

public class FileTests
{
    [Fact]
    public void A_file_is_saved_in_the_project() => Checks.A_file_is_saved_in_the_project();

    [Fact]
    public void A_lock_is_taken_and_an_input_is_used_up() => Checks.A_lock_is_taken_and_an_input_is_used_up();
}

public class PlainTests
{
    [Fact]
    public void A_static_rate_is_added() => Checks.A_static_rate_is_added();

    [Fact]
    public void The_run_settings_name_the_region() => Checks.The_run_settings_name_the_region();

    [Fact]
    public void A_visit_is_counted() => Checks.A_visit_is_counted();

    [Fact]
    public void The_library_has_no_foreign_type() => Checks.The_library_has_no_foreign_type();
}

public class RegistryTests
{
    [Fact]
    public void An_attribute_is_registered() => Checks.An_attribute_is_registered();
}

public class DoorTests : IClassFixture<Doors>
{
    [Fact]
    public void A_door_opens() => Checks.A_door_opens();
}

public sealed class Doors : IDisposable
{
    public void Dispose() => Checks.The_tear_down_counts_the_doors();
}

[TestCaseOrderer("Lib.Tests.ByName", "Xunit2")]
public class StepTests
{
    [Fact]
    public void Step_2_finds_the_total() => Checks.Step_2_finds_the_total();

    [Fact]
    public void Step_1_buys() => Checks.Step_1_buys();
}

public class ByName : ITestCaseOrderer
{
    public IEnumerable<T> OrderTestCases<T>(IEnumerable<T> cases) where T : ITestCase => cases.OrderBy(test => test.DisplayName);
}
