[assembly: DoNotParallelize]

namespace Lib.Tests;

[TestClass]
public class CopyTests
{
    [TestMethod]
    public void A_child_process_with_no_environment_adds_three() => Checks.A_child_process_with_no_environment_adds_three();

    [TestMethod]
    public void A_copy_from_a_stream_adds_four() => Checks.A_copy_from_a_stream_adds_four();
}

[TestClass]
public class FileTests
{
    [TestMethod]
    public void A_file_is_saved_in_the_project() => Checks.A_file_is_saved_in_the_project();

    [TestMethod]
    public void A_lock_is_taken_and_an_input_is_used_up() => Checks.A_lock_is_taken_and_an_input_is_used_up();
}

[TestClass]
public class PlainTests
{
    [TestMethod]
    public void A_static_rate_is_added() => Checks.A_static_rate_is_added();

    [TestMethod]
    public void The_run_settings_name_the_region() => Checks.The_run_settings_name_the_region();

    [TestMethod]
    public void A_visit_is_counted() => Checks.A_visit_is_counted();

    [TestMethod]
    public void The_library_has_no_foreign_type() => Checks.The_library_has_no_foreign_type();
}

[TestClass]
public class RegistryTests
{
    [TestMethod]
    public void An_attribute_is_registered() => Checks.An_attribute_is_registered();
}

[TestClass]
public class DoorTests
{
    [TestMethod]
    public void A_door_opens() => Checks.A_door_opens();

    [ClassCleanup]
    public static void Count() => Checks.The_tear_down_counts_the_doors();
}

[TestClass]
public class StepTests
{
    [TestMethod]
    public void Step_1_buys() => Checks.Step_1_buys();

    [TestMethod]
    public void Step_2_finds_the_total() => Checks.Step_2_finds_the_total();
}
