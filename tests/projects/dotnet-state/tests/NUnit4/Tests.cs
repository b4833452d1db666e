using NUnit.Framework;

namespace Lib.Tests;

public class CopyTests
{
    [Test]
    public void A_child_process_with_no_environment_adds_three() => Checks.A_child_process_with_no_environment_adds_three();

    [Test]
    public void A_copy_from_a_stream_adds_four() => Checks.A_copy_from_a_stream_adds_four();

    [Test]
    public void The_copy_in_the_projects_own_folder_adds_five() => Checks.The_copy_in_the_projects_own_folder_adds_five();
}

public class FileTests
{
    [Test]
    public void A_file_is_saved_in_the_project() => Checks.A_file_is_saved_in_the_project();

    [Test]
    public void A_lock_is_taken_and_an_input_is_used_up() => Checks.A_lock_is_taken_and_an_input_is_used_up();
}

public class PlainTests
{
    [Test]
    public void A_static_rate_is_added() => Checks.A_static_rate_is_added();

    [Test]
    public void The_run_settings_name_the_region() => Checks.The_run_settings_name_the_region();

    [Test]
    public void A_visit_is_counted() => Checks.A_visit_is_counted();

    [Test]
    public void The_library_has_no_foreign_type() => Checks.The_library_has_no_foreign_type();
}

public class RegistryTests
{
    [Test]
    public void An_attribute_is_registered() => Checks.An_attribute_is_registered();
}

public class DoorTests
{
    [Test]
    public void A_door_opens() => Checks.A_door_opens();

    [OneTimeTearDown]
    public void Count() => Checks.The_tear_down_counts_the_doors();
}

public class StepTests
{
    [Test, Order(2)]
    public void Step_2_finds_the_total() => Checks.Step_2_finds_the_total();

    [Test, Order(1)]
    public void Step_1_buys() => Checks.Step_1_buys();
}
